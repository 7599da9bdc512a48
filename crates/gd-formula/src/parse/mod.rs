//! ```text
//! sum     = product (("+" | "-") product)*
//! product = factor (("*" | "/") factor)*
//! factor  = ("+" | "-") factor | atom ("^" factor)?
//! atom    = number | name | name "(" sum ("," sum)? ")" | "(" sum ")"
//! ```
//! There is no product without `*`, because people disagree on what `1/2x` means.

mod tokens;

use crate::functions::{BINARY, Binary, NEGATE, UNARY, constant};
use crate::tape::Operation;
use crate::{Formula, ParseError};
use std::collections::HashMap;
use std::ops::Range;
use tokens::{Token, digit, split};

/// How deeply brackets, signs and powers may nest.
const DEPTH: usize = 256;

/// The index of the operation that holds the result.
type Parsed = Result<usize, ParseError>;

/// What names such as `pi` are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Constants {
    AreNumbers,
    AreVariables,
}

impl std::str::FromStr for Formula {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse(text, 0..text.len(), Constants::AreNumbers)
    }
}

/// Reads a `part` of `text`. Errors show their place in the whole.
pub(crate) fn parse(
    text: &str,
    part: Range<usize>,
    constants: Constants,
) -> Result<Formula, ParseError> {
    let mut tokens = split(text, part)?;
    tokens.reverse();
    let constant = |name| constant(name).filter(|_| constants == Constants::AreNumbers);
    let mut variables = Vec::new();
    for (token, _) in &mut tokens {
        match *token {
            Token::Name(name) if function(name).is_some() => {}
            Token::Name(name) if let Some(number) = constant(name) => {
                *token = Token::Number(number)
            }
            Token::Name(name) | Token::Quoted(name) => variables.push(name),
            _ => {}
        }
    }
    variables.sort_by_cached_key(|&name| (natural_key(name), name));
    variables.dedup();

    let indices = variables.iter().copied().zip(0..).collect();
    let mut parser = Parser { text, tokens, indices, operations: Vec::new(), depth: 0 };
    parser.sum()?;
    parser.expect(Token::End, "this closes no bracket")?;
    let variables = variables.into_iter().map(str::to_owned).collect();
    Ok(Formula { variables, operations: parser.operations })
}

/// Orders names as people do: whatever their letter case, and with digits read as numbers.
fn natural_key(name: &str) -> Vec<(char, u128)> {
    let mut key: Vec<(char, u128)> = Vec::new();
    for c in name.to_lowercase().chars() {
        match (digit(c).map(u128::from), key.last_mut()) {
            (Some(digit), Some(('0', number))) => {
                *number = number.saturating_mul(10).saturating_add(digit)
            }
            (Some(digit), _) => key.push(('0', digit)),
            (None, _) => key.push((c, 0)),
        }
    }
    key
}

/// The function called `name`, with its arguments yet to be filled in.
fn function(name: &str) -> Option<Operation> {
    let is_it = |known: &&str| known.eq_ignore_ascii_case(name);
    let unary = UNARY.iter().find(|function| function.names.iter().any(is_it));
    let binary = BINARY.iter().find(|(known, _)| is_it(known));
    unary
        .map(|function| Operation::Unary(function, 0))
        .or(binary.map(|&(_, operator)| Operation::Binary(operator, 0, 0)))
}

struct Parser<'a> {
    text: &'a str,
    /// Those not yet read, last first.
    tokens: Vec<(Token<'a>, usize)>,
    indices: HashMap<&'a str, usize>,
    operations: Vec<Operation>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Parsed {
        self.chain([Binary::Add, Binary::Subtract], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.chain([Binary::Multiply, Binary::Divide], Self::factor)
    }

    fn chain(&mut self, operators: [Binary; 2], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while let Some(operator) =
            operators.into_iter().find(|&operator| self.take(Token::Operator(operator)))
        {
            let right = operand(self)?;
            left = self.push(Operation::Binary(operator, left, right));
        }
        Ok(left)
    }

    /// Every recursion passes through here, so this alone guards the stack.
    fn factor(&mut self) -> Parsed {
        if self.depth > DEPTH {
            return Err(self
                .error(format!("the formula is nested deeper than the limit of {DEPTH} levels")));
        }
        self.depth += 1;
        let result = if self.take(Token::Operator(Binary::Subtract)) {
            let operand = self.factor()?;
            self.push(Operation::Unary(&NEGATE, operand))
        } else if self.take(Token::Operator(Binary::Add)) {
            self.factor()?
        } else {
            let base = self.atom()?;
            if self.take(Token::Operator(Binary::Power)) {
                let exponent = self.factor()?;
                self.push(Operation::Binary(Binary::Power, base, exponent))
            } else {
                base
            }
        };
        self.depth -= 1;
        Ok(result)
    }

    fn atom(&mut self) -> Parsed {
        const MISSING: &str = "a number, a name or `(` is missing here";
        let (token, place) = self.peek();
        self.tokens.pop();
        let operation = match token {
            Token::Number(number) => Operation::Number(number),
            Token::Name(name) => self.named(name, place)?,
            Token::Quoted(name) => Operation::Variable(self.indices[name]),
            Token::Open => {
                let inner = self.sum()?;
                return self.expect(Token::Close, "a `)` is missing here").map(|()| inner);
            }
            _ => return Err(ParseError::new(self.text, place, MISSING)),
        };
        Ok(self.push(operation))
    }

    fn named(&mut self, name: &str, place: usize) -> Result<Operation, ParseError> {
        let Some(mut operation) = function(name) else {
            if self.peek().0 != Token::Open {
                return Ok(Operation::Variable(self.indices[name]));
            }
            let known =
                UNARY.iter().map(|function| function.names[0]).chain(BINARY.map(|(name, _)| name));
            let known = known.collect::<Vec<_>>().join(", ");
            let message = format!(
                "there is no function `{name}`; to multiply, write `{name}*(…)`. The functions are {known}"
            );
            return Err(ParseError::new(self.text, place, message));
        };
        if !self.take(Token::Open) {
            return Err(
                self.error(format!("`{name}` is a function and needs brackets, as in `{name}(x)`"))
            );
        }
        match &mut operation {
            Operation::Binary(_, a, b) => {
                *a = self.sum()?;
                self.expect(Token::Comma, &format!("`{name}` takes two arguments"))?;
                *b = self.sum()?;
            }
            Operation::Unary(_, a) => *a = self.sum()?,
            _ => {}
        }
        if self.peek().0 == Token::Comma {
            return Err(self.error(format!("`{name}` takes no further argument")));
        }
        self.expect(Token::Close, "a `)` is missing here").map(|()| operation)
    }

    /// Takes the token that must follow a whole sum.
    fn expect(&mut self, wanted: Token, otherwise: &str) -> Result<(), ParseError> {
        if self.take(wanted) {
            return Ok(());
        }
        Err(self.error(match self.peek().0 {
            Token::Number(_) | Token::Name(_) | Token::Quoted(_) | Token::Open => {
                "an operator is missing here; to multiply, write `*`, as in `2*x`"
            }
            Token::Comma => "a comma only separates arguments; write decimals with a point",
            _ => otherwise,
        }))
    }

    fn peek(&self) -> (Token<'a>, usize) {
        self.tokens.last().copied().unwrap_or((Token::End, self.text.len()))
    }

    fn take(&mut self, wanted: Token) -> bool {
        self.tokens.pop_if(|(token, _)| *token == wanted).is_some()
    }

    fn push(&mut self, operation: Operation) -> usize {
        self.operations.push(operation);
        self.operations.len() - 1
    }

    fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError::new(self.text, self.peek().1, message)
    }
}
