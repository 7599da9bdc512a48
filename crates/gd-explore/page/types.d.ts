// The replies of `gd_explore::answer`, and the engine that fetches them.

type Point = [number, number];
type Ask = (request: string) => Promise<Uint8Array<ArrayBuffer>>;

interface Window {
  engine: {
    /** The address to open with if the page's own is empty. */
    opening: string;
    hasGallery: boolean;
    /** A line to the answering function, which waits for no other line. */
    connect(): Ask;
  };
}

interface Refusal { error: string; setting: string }
interface Frame { corners: [Point, Point]; values: [Point, Point] }
interface Sample { color: string; text: string }

interface Menu {
  problems: { name: string; title: string; hint: string; rates: Point }[];
  methods: string[];
  runs: number;
}

interface Scene {
  address: string;
  formula: string | null;
  title: string;
  variables: string[];
  rows: number | null;
  mostSteps: number;
  lastStep: number;
  runs: { name: string; color: string; status: string; steps: string; start: Point }[];
  searches: boolean;
  heedsRate: boolean;
  heedsMomentum: boolean;
  onMap: Point | null;
  stable: { rate: number; text: string } | null;
  verdict: string;
  update: { title: string; lines: [string, string, string][]; arrows: Sample[] };
  ground: string;
  backdrop: string | null;
  paths: string;
  frame: Frame | null;
  loss: string;
  data: string | null;
  fit: string | null;
  command: string;
  diagnosisKey: string;
  mapKey: string;
}

interface Diagnosis { lines: string[]; advised: string | null }

interface RateMap {
  title: string;
  method: string;
  svg: string;
  frame: Frame;
  rates: number[];
  momenta: number[];
  legend: Sample[];
  cells: string[];
}
