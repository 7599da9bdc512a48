use crate::ParseError;
use crate::functions::Binary;
use std::ops::Range;

/// The most characters in a formula.
const LENGTH: usize = 120_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    Name(&'a str),
    /// A name between backticks, which is always a variable.
    Quoted(&'a str),
    Operator(Binary),
    Open,
    Close,
    Comma,
    End,
}

/// The tokens in a `part` of `text`, with the byte at which each starts, ending in [`Token::End`].
pub fn split(text: &str, part: Range<usize>) -> Result<Vec<(Token<'_>, usize)>, ParseError> {
    if let Some((place, _)) = text.char_indices().nth(LENGTH) {
        return Err(ParseError::new(
            text,
            place,
            format!("the formula is longer than the limit of {LENGTH} characters"),
        ));
    }
    let (mut tokens, mut rest) = (Vec::new(), text[part.clone()].trim_start());
    while let Some(first) = rest.chars().next() {
        let place = part.end - rest.len();
        let (token, length) =
            next(rest, first).map_err(|message| ParseError::new(text, place, message))?;
        tokens.push((token, place));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text[..part.end].trim_end().len()));
    Ok(tokens)
}

/// The token that `rest` begins with, and its length in bytes.
fn next(rest: &str, first: char) -> Result<(Token<'_>, usize), String> {
    let token = match first {
        '*' if rest.starts_with("**") => return Ok((Token::Operator(Binary::Power), 2)),
        '0'..='9' | '.' => return number(rest),
        _ if is_letter(first) => {
            let length = leading(rest, |c| is_letter(c) || digit(c).is_some());
            return Ok((Token::Name(&rest[..length]), length));
        }
        '`' => {
            let (name, _) = rest[1..].split_once('`').ok_or("this backtick is never closed")?;
            return Ok((Token::Quoted(name), name.len() + 2));
        }
        '+' => Token::Operator(Binary::Add),
        '-' | '−' | '–' => Token::Operator(Binary::Subtract),
        '*' | '×' | '·' | '⋅' => Token::Operator(Binary::Multiply),
        '/' | '÷' => Token::Operator(Binary::Divide),
        '^' => Token::Operator(Binary::Power),
        '(' => Token::Open,
        ')' => Token::Close,
        ',' => Token::Comma,
        _ => {
            let hint = match first {
                '=' => "; give only what is to be minimised, such as the right-hand side",
                '[' | ']' | '{' | '}' => "; use round brackets",
                '|' => "; write abs(x)",
                '√' => "; write sqrt(x)",
                _ if is_superscript(first) => "; write a power as x^2",
                _ => "",
            };
            return Err(format!("`{}` has no meaning in a formula{hint}", first.escape_debug()));
        }
    };
    Ok((token, first.len_utf8()))
}

fn number(rest: &str) -> Result<(Token<'_>, usize), String> {
    let mut length = leading(rest, |c| c.is_ascii_digit() || c == '.');
    if let Some(exponent) = rest[length..].strip_prefix(['e', 'E']) {
        let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        let digits = leading(unsigned, |c| c.is_ascii_digit());
        if digits > 0 {
            length = rest.len() - unsigned.len() + digits;
        }
    }
    match rest[..length].parse::<f64>() {
        Ok(number) if number.is_finite() => Ok((Token::Number(number), length)),
        Ok(_) => Err("this number is too large; the largest is about 1.8e308".to_owned()),
        Err(_) => Err("this is not a number".to_owned()),
    }
}

/// The length in bytes of the run of such characters that `text` begins with.
fn leading(text: &str, is_such: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(is_such).len()
}

/// Unicode counts ⁿ and ˣ as letters, which would make `eˣ` a name.
fn is_letter(c: char) -> bool {
    c == '_' || (c.is_alphabetic() && !is_superscript(c))
}

fn is_superscript(c: char) -> bool {
    matches!(c, '¹' | '²' | '³' | '⁰'..='ⁿ' | 'ʰ'..='˿' | 'ᴬ'..='ᵡ' | 'ᶛ'..='ᶿ')
}

/// The value of an ordinary or subscript digit.
pub fn digit(c: char) -> Option<u32> {
    c.to_digit(10).or(('₀'..='₉').contains(&c).then(|| c as u32 - '₀' as u32))
}
