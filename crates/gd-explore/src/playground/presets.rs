//! The problems on the menu, each with the settings that it opens with.

use serde::Serialize;

#[derive(Serialize)]
pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    /// What to try.
    pub hint: &'static str,
    /// An address, which fills in what the page's own leaves out.
    #[serde(skip)]
    pub settings: &'static str,
    /// The ends of the slider for η.
    pub rates: [f64; 2],
}

/// What neither an address nor its preset sets.
pub const DEFAULTS: &str = "method=plain&momentum=0.9&steps=100&run=0";
pub const FIRST: &str = "valley";
/// The preset whose formula follows from κ.
pub const QUADRATIC: &str = "valley";
pub const OWN: &str = "formula";

pub const PRESETS: &[Preset] = &[
    Preset {
        name: "parabola",
        title: "A parabola",
        hint: "Find the rate that arrives in one step, and the rate that never arrives.",
        settings: "formula=0.5*(x-1)^2 - 2&start=4.5&rate=0.3&momentum=0.5&x=-4,6&y=-3,9",
        rates: [1e-2, 5.0],
    },
    Preset {
        name: "sine",
        title: "A curve with a shelf",
        hint: "Drag the start to the other side, then raise η until the run no longer settles.",
        settings: "formula=x^2 %2B 5*sin(x)&start=5&rate=0.1&momentum=0.5&tolerance=0.001&x=-6,6&y=-7,41",
        rates: [1e-3, 2.0],
    },
    Preset {
        name: QUADRATIC,
        title: "A bowl or a narrow valley",
        hint: "Raise η past its mark, see which run survives, and then change κ.",
        settings: "kappa=20&method=plain;momentum&start=-2,-4&rate=0.049&momentum=0.4&x=-2.6,2.6&y=-4.6,1.2",
        rates: [1e-4, 2.0],
    },
    Preset {
        name: "quartic",
        title: "Two minima",
        hint: "How much momentum carries the run over the hump? Is more always better?",
        settings: "formula=0.3*x^4 - 0.1*x^3 - 2*x^2 - 0.8*x&method=plain;momentum&start=-2.8&rate=0.05\
            &momentum=0.7&x=-3.1,3.3&y=-7.5,13",
        rates: [1e-3, 1.0],
    },
    Preset {
        name: "ten-points",
        title: "A line through ten points",
        hint: "Each point of the plane is a line. Make the batch smaller, and watch the path jitter.",
        settings: "data=ten-points&start=-8,-3.2&rate=0.001&momentum=0.8&steps=1000&x=-9,3&y=-4,3",
        rates: [1e-5, 1.0],
    },
    Preset {
        name: "hours-of-study",
        title: "Passing an exam (logistic)",
        hint: "Another loss, the same algorithm. How many steps does momentum save?",
        settings: "data=hours-of-study&start=1,1&rate=0.01&steps=1000&x=-6,2&y=-1.5,3",
        rates: [1e-4, 2.0],
    },
    Preset {
        name: "generated",
        title: "A line through 200 points",
        hint: "Small batches come near after reading few rows, but do not come to rest.",
        settings: "data=generated&start=-4,-4&rate=0.05&momentum=0.5&batch=10&steps=200&x=-5,3&y=-5,4",
        rates: [1e-3, 5.0],
    },
    Preset {
        name: "saddle",
        title: "A saddle between two minima",
        hint: "On the ridge the gradient never points sideways. Nudge the start off it.",
        settings: "formula=x^2 - y^2 %2B y^4/4&start=2,0&rate=0.1&momentum=0.5&steps=200&x=-2.5,2.5&y=-2.2,2.2",
        rates: [1e-3, 2.0],
    },
    Preset {
        name: "rosenbrock",
        title: "Rosenbrock’s curved valley",
        hint: "The valley is easy to find and hard to follow. Which method gets to its end?",
        settings: "formula=(1-x)^2 %2B 100*(y-x^2)^2&method=plain;momentum;lbfgs&start=-1.2,1&rate=0.001\
            &steps=3000&x=-1.8,1.8&y=-0.7,1.9",
        rates: [1e-5, 1.0],
    },
    Preset {
        name: OWN,
        title: "Your own formula",
        hint: "Type any formula of one or two variables, with + − * / ^, sin, exp, ln, abs and so on.",
        settings: "formula=(x^2 %2B y - 11)^2 %2B (x %2B y^2 - 7)^2",
        rates: [1e-5, 10.0],
    },
];
