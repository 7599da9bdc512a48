//! Tests of the public interface.

mod batches;
mod generators;
mod splits;

#[track_caller]
fn assert_names<T>(result: Result<T, gd_data::Error>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "`{message}` does not say `{cause}`");
}
