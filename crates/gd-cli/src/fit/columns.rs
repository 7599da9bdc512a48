//! The options that say what a file's columns are, and how it is written.

use gd_io::{DateOrder, Decimal, Dialect, Header, Options, TargetKind};

#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// The column to predict; for .npy, a second file or a column's number
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
    /// The columns to predict it from [default: all that are usable]
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    features: Option<Vec<String>>,
    /// Leave these columns out
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    exclude: Vec<String>,
    /// These are categories, though they look like numbers; COLUMN=LEVEL chooses the reference level
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    categorical: Vec<String>,
    /// These are numbers, though they look like codes
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    numeric: Vec<String>,
    /// The column of row weights; for .npy and libsvm, a file
    #[arg(long, value_name = "COLUMN")]
    pub weights: Option<String>,
    /// A column that is added to the margin as it is, such as the logarithm of an exposure
    #[arg(long, value_name = "COLUMN")]
    pub offset: Option<String>,
    /// Of two classes, the one whose probability is modelled [default: the last when sorted]
    #[arg(long, allow_hyphen_values = true, value_name = "LABEL")]
    positive: Option<String>,
    /// Keep incomplete rows: a number gets its column's mean and an indicator, and text a level
    #[arg(long)]
    impute: bool,
    #[command(flatten)]
    written: Written,
}

#[derive(clap::Args)]
#[command(next_help_heading = "How the file is written")]
pub struct Written {
    /// point or comma: what 1,234 and 1.234 mean, where the file leaves it open
    #[arg(long, value_parser = decimal, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// dmy, mdy or ymd: what 01/02/03 means
    #[arg(long, value_parser = date_order, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// yes, no, or the number of the line that names the columns
    #[arg(long, value_parser = header, value_name = "WHERE")]
    header: Option<Header>,
    /// These cells, and empty ones, are the missing ones, in place of NA and the like
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_name = "CELLS")]
    missing: Option<Vec<String>>,
    /// The text's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
}

impl Columns {
    pub fn options(&self, target_kind: TargetKind) -> Options {
        Options {
            target: self.target.clone(),
            features: self.features.clone().map(|mut features| {
                let is_listed =
                    |name: &&String| features.iter().any(|it| it.eq_ignore_ascii_case(name));
                let unlisted = self.offset.as_ref().filter(|name| !is_listed(name));
                features.extend(unlisted.cloned());
                features
            }),
            exclude: self.exclude.clone(),
            categorical: self.categorical.clone(),
            numeric: self.numeric.clone(),
            weights: self.weights.clone(),
            target_kind,
            positive: self.positive.clone(),
            impute: self.impute,
            dialect: self.written.dialect(),
        }
    }
}

impl Written {
    pub fn dialect(&self) -> Dialect {
        let &Self { decimal, date_order, header, .. } = self;
        Dialect {
            decimal,
            date_order,
            header,
            missing: self.missing.clone(),
            encoding: self.encoding.clone(),
        }
    }
}

fn decimal(text: &str) -> Result<Decimal, &'static str> {
    match &*text.to_lowercase() {
        "point" | "dot" | "." => Ok(Decimal::Point),
        "comma" | "," => Ok(Decimal::Comma),
        _ => Err("give point or comma"),
    }
}

fn date_order(text: &str) -> Result<DateOrder, &'static str> {
    match text.to_lowercase().trim_end_matches("-first") {
        "dmy" | "day" => Ok(DateOrder::DayFirst),
        "mdy" | "month" => Ok(DateOrder::MonthFirst),
        "ymd" | "year" => Ok(DateOrder::YearFirst),
        _ => Err("give dmy, mdy or ymd"),
    }
}

fn header(text: &str) -> Result<Header, &'static str> {
    match &*text.to_lowercase() {
        "yes" | "true" => Ok(Header::Present),
        "no" | "false" | "none" => Ok(Header::Absent),
        line => match line.parse() {
            Ok(line @ 1..) => Ok(Header::Line(line)),
            _ => Err("give yes, no or a line's number, counted from 1"),
        },
    }
}
