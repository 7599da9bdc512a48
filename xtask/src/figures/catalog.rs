//! Every figure with its caption, in the lectures' order.

use anyhow::Result;

use super::{Files, conditioning, data, fog, local_minima, one_variable, runs};

pub struct Entry {
    pub name: &'static str,
    pub draw: fn(&Files) -> Result<()>,
    pub animated: bool,
    pub title: &'static str,
    /// What to look for.
    pub see: &'static str,
    /// The parameters that the lecture or its sources state.
    pub given: &'static str,
    /// The parameters picked here.
    pub chosen: &'static str,
}

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    SECTIONS.iter().flat_map(|(_, entries)| *entries)
}

const FORMS: &str = "The losses xᵀAx and xᵀBx, with A = I and B = diag(20, 1).";
const VALLEY: &str = "The loss xᵀBx, with B = diag(20, 1).";
const QUARTIC_RUN: &str = "Start −2.8, η = 0.05, 100 steps.";
const TEN_POINTS: &str = "The loss ‖y − Xβ‖², on ten points from a sibling course.";

pub const SECTIONS: [(&str, &[Entry]); 5] = [
    ("Lecture 1: gradient descent", DESCENT),
    ("Lecture 2: ill conditioning", CONDITIONING),
    ("Lecture 2: local minima", LOCAL_MINIMA),
    ("Lecture 2: slow gradients", SLOW_GRADIENTS),
    ("What the lectures state without a picture", UNPICTURED),
];

const DESCENT: &[Entry] = &[
    Entry {
        name: "derivative-sign",
        draw: one_variable::derivative_sign,
        animated: false,
        title: "The derivative points away from the minimum",
        see: "The tangents fall to the left of the green minimum and rise to its right, the \
            more steeply the farther out they are. A step against the derivative therefore \
            heads for the minimum, and shrinks as it gets near.",
        given: "f(x) = ½(x − 1)² − 2, with tangents at −2.5, 0, 1.5, 3 and 4.5.",
        chosen: "",
    },
    Entry {
        name: "sine-starts",
        draw: one_variable::sine_starts,
        animated: true,
        title: "The start decides how long descent takes",
        see: "Both runs find the same minimum. The one from the right has to cross a shelf \
            near x = 2, where the slope is slight and its steps bunch up.",
        given: "f(x) = x² + 5 sin x, η = 0.1, starts −5 and 5. A run stops at |f′| < 0.001 or \
            after 100 steps.",
        chosen: "",
    },
    Entry {
        name: "sine-rates",
        draw: one_variable::sine_rates,
        animated: true,
        title: "A learning rate can be too small or too large",
        see: "The small rate creeps, and is still just short of the minimum when its steps \
            run out. The large one gets close at once, then jumps from side to side and \
            never settles.",
        given: "f(x) = x² + 5 sin x, start −5, η = 0.01 and 0.5. A run stops at |f′| < 0.001 \
            or after 100 steps.",
        chosen: "",
    },
];

const CONDITIONING: &[Entry] = &[
    Entry {
        name: "quadratic-surfaces",
        draw: conditioning::surfaces,
        animated: false,
        title: "A round bowl and a narrow valley",
        see: "A curves alike in every direction. B curves 20 times as much across its valley \
            as along it, and that ratio of eigenvalues is its condition number κ. The two \
            vertical scales differ.",
        given: FORMS,
        chosen: "The ranges and the point of view.",
    },
    Entry {
        name: "quadratic-paths",
        draw: conditioning::paths,
        animated: true,
        title: "Straight down the bowl, zig-zag down the valley",
        see: "On A the gradient points straight away from the minimum. On B it points mostly \
            across the valley, so each step lands on the opposite wall.",
        given: FORMS,
        chosen: "Start (−2, −4), η = 0.049, 50 steps.",
    },
    Entry {
        name: "quadratic-loss",
        draw: conditioning::loss,
        animated: false,
        title: "Ill conditioning slows descent",
        see: "On a log scale, a loss that falls by a steady factor is a straight line. B’s \
            line is the flatter one, because its bouncing dies away so slowly.",
        given: FORMS,
        chosen: "Start (−2, −4), η = 0.049, 100 steps.",
    },
    Entry {
        name: "descent-in-fog",
        draw: fog::descent_in_fog,
        animated: false,
        title: "Descent is a walk downhill in fog",
        see: "The walker knows the slope underfoot and nothing else, so cannot tell that a \
            deeper valley lies behind the next hill. The footprints are the steps of a \
            real descent on this ground.",
        given: "",
        chosen: "The whole drawing, which stands in for the lecture’s photograph. Start 2.45, η \
            = 0.55, 5 steps.",
    },
    Entry {
        name: "momentum-loss",
        draw: conditioning::momentum_loss,
        animated: false,
        title: "Momentum speeds up descent in a narrow valley",
        see: "With the same rate and the same first step, the run with momentum ends many \
            orders of magnitude lower.",
        given: VALLEY,
        chosen: "Start (−2, −4), η = 0.049, μ = 0.4, 100 steps.",
    },
    Entry {
        name: "momentum-paths",
        draw: conditioning::momentum_paths,
        animated: true,
        title: "Momentum damps the zig-zag",
        see: "Both runs take the same first step. After that, momentum lets the gradients \
            across the valley cancel while those along it add up.",
        given: VALLEY,
        chosen: "Start (−2, −4), η = 0.049, μ = 0.4, 50 steps.",
    },
];

const LOCAL_MINIMA: &[Entry] = &[
    Entry {
        name: "quartic",
        draw: local_minima::curve,
        animated: false,
        title: "A loss with two minima",
        see: "The slope is zero at both marked points, so the gradient alone cannot tell the \
            shallow minimum from the deep one.",
        given: "f(x) = 0.3x⁴ − 0.1x³ − 2x² − 0.8x.",
        chosen: "The range, from −3 to 3.2.",
    },
    Entry {
        name: "quartic-mu-0",
        draw: |files| local_minima::path(files, 0.0),
        animated: true,
        title: "Plain descent stops in the first hollow",
        see: "Coming from the left, the run settles in the local minimum, and never learns \
            of the better one.",
        given: "f(x) = 0.3x⁴ − 0.1x³ − 2x² − 0.8x, μ = 0.",
        chosen: QUARTIC_RUN,
    },
    Entry {
        name: "quartic-mu-70",
        draw: |files| local_minima::path(files, 0.7),
        animated: true,
        title: "Momentum can carry descent over the hump",
        see: "The speed gathered on the first slope is just enough to cross the hump, and \
            the run ends in the global minimum.",
        given: "f(x) = 0.3x⁴ − 0.1x³ − 2x² − 0.8x, μ = 0.7.",
        chosen: QUARTIC_RUN,
    },
    Entry {
        name: "quartic-mu-65",
        draw: |files| local_minima::path(files, 0.65),
        animated: true,
        title: "A little less momentum is not enough",
        see: "The run climbs most of the hump, stops, and slides back into the local \
            minimum.",
        given: "f(x) = 0.3x⁴ − 0.1x³ − 2x² − 0.8x, μ = 0.65.",
        chosen: QUARTIC_RUN,
    },
    Entry {
        name: "quartic-mu-90",
        draw: |files| local_minima::path(files, 0.9),
        animated: true,
        title: "Much momentum escapes, then rolls to and fro",
        see: "The run clears the hump easily and overshoots the global minimum again and \
            again. It is still moving at its last step.",
        given: "f(x) = 0.3x⁴ − 0.1x³ − 2x² − 0.8x, μ = 0.9.",
        chosen: QUARTIC_RUN,
    },
    Entry {
        name: "quartic-loss",
        draw: local_minima::loss,
        animated: false,
        title: "In practice, the loss is all that can be seen",
        see: "The same four runs, without the curve that explains them. A rising loss may be \
            a run on its way to a better minimum, and a level one may be a run that is \
            trapped.",
        given: "f(x) = 0.3x⁴ − 0.1x³ − 2x² − 0.8x, μ = 0, 0.65, 0.7 and 0.9.",
        chosen: QUARTIC_RUN,
    },
];

const SLOW_GRADIENTS: &[Entry] = &[
    Entry {
        name: "sgd-surface",
        draw: data::sgd_surface,
        animated: false,
        title: "Stochastic descent on a least-squares loss",
        see: "Each step uses one point out of ten. The run soon drops into the valley, then \
            edges along its floor.",
        given: TEN_POINTS,
        chosen: "Start (−8, −3.2), 4,000 steps of β ← β − 0.002·xᵢ(xᵢ·β − yᵢ), one point a step \
            in stored order.",
    },
    Entry {
        name: "sgd-path",
        draw: |files| data::sgd_path(files, 0.0),
        animated: false,
        title: "Stochastic descent jitters as it goes",
        see: "The slope β₁ is found quickly and the intercept β₀ slowly. The close-ups show \
            every point pulling the line its own way, in a pattern that repeats each ten \
            steps.",
        given: TEN_POINTS,
        chosen: "Start (−8, −3.2), 4,000 steps of β ← β − 0.002·xᵢ(xᵢ·β − yᵢ), one point a step \
            in stored order.",
    },
    Entry {
        name: "sgd-momentum-path",
        draw: |files| data::sgd_path(files, runs::SGD_MOMENTUM),
        animated: false,
        title: "Stochastic descent with momentum gets there sooner",
        see: "On the same axes as the run without momentum, this one arrives in about a \
            fifth of the steps. Its path swings more smoothly, though no less widely, \
            since momentum also lengthens the steps.",
        given: TEN_POINTS,
        chosen: "Start (−8, −3.2), 4,000 steps of β ← β − 0.002·xᵢ(xᵢ·β − yᵢ), one point a step \
            in stored order, with μ = 0.8.",
    },
    Entry {
        name: "sgd-loss",
        draw: data::sgd_loss,
        animated: false,
        title: "Momentum speeds up stochastic descent",
        see: "The loss on all ten points comes to stay within 5% of its minimum from step \
            646 with momentum, and from step 3,066 without. Momentum’s wider swings leave \
            its final loss slightly the higher.",
        given: TEN_POINTS,
        chosen: "Start (−8, −3.2), 4,000 steps of β ← β − 0.002·xᵢ(xᵢ·β − yᵢ), one point a step \
            in stored order, with μ = 0 and 0.8.",
    },
];

const UNPICTURED: &[Entry] = &[
    Entry {
        name: "least-squares-fit",
        draw: data::least_squares_fit,
        animated: true,
        title: "Least squares by gradient descent",
        see: "Each point of the plane on the right is a line on the left. The slope is \
            nearly right within a few steps; the intercept takes hundreds.",
        given: TEN_POINTS,
        chosen: "Start (−8, −3.2), η = 0.001, 1,000 full-batch steps.",
    },
    Entry {
        name: "logistic-fit",
        draw: data::logistic_fit,
        animated: true,
        title: "Logistic regression by gradient descent",
        see: "Another loss, the same algorithm: the curve slides and steepens until it gives \
            the chance of passing for any hours of study.",
        given: "The model σ(α + βx) and its summed cross-entropy.",
        chosen: "The textbook data on twenty students. Start (1, 1), η = 0.01, 1,000 full-batch \
            steps.",
    },
    Entry {
        name: "batch-variants",
        draw: data::batch_variants,
        animated: false,
        title: "Batch, mini-batch and stochastic descent",
        see: "Smaller batches make rougher paths and come to rest less exactly, but they get \
            near the minimum after reading far fewer rows.",
        given: "The three variants.",
        chosen: "Least squares on 200 generated rows, seed 1. Batches of 200, 10 and 1, \
            shuffled. Start (−4, −4), η = 0.05, 60 epochs.",
    },
    Entry {
        name: "condition-number",
        draw: conditioning::condition_number,
        animated: false,
        title: "Steps grow like κ, and with momentum like √κ",
        see: "Each method runs at its best settings for each κ. The slopes, measured from κ \
            = 10 up, are near 1 and ½, so momentum gains the most where descent is \
            slowest.",
        given: "The condition number κ, and the claim that momentum helps.",
        chosen: "The loss κx₁² + x₂² from (−2, −4), until the gradient is a millionth of its \
            first size. Plain: η = 1/(κ + 1). Momentum: η = 2/(√κ + 1)², μ = (√κ − 1)²/(√κ \
            + 1)².",
    },
    Entry {
        name: "momentum-sweep",
        draw: local_minima::sweep,
        animated: false,
        title: "More momentum is not always better",
        see: "Too little momentum stays in the local minimum. Too much can roll back into \
            it, and takes long to come to rest.",
        given: "f(x) = 0.3x⁴ − 0.1x³ − 2x² − 0.8x.",
        chosen: "Start −2.8, η = 0.05, μ from 0 to 0.99. A run stops at |f′| < 10⁻⁶.",
    },
];
