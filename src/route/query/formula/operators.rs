//! A formula's operators, over numbers and over bounds on them.

use core::ops::{Add, Div, Mul, Neg, Sub};

use exmex::{BinOp, MakeOperators, Operator};

pub(super) trait Operand:
    Clone
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn power(self, exponent: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn root(self) -> Self;
}

/// NaN is passed on, and counts as 0 in the end. `f64::min` would give the other side, which may have no bound.
impl Operand for f64 {
    fn power(self, exponent: Self) -> Self {
        // `powf` differs from one platform to another, and lockstep games must not.
        if exponent.fract() == 0.0 && (0.0..=16.0).contains(&exponent) {
            (0..exponent as u8).map(|_| self).product()
        } else {
            self.powf(exponent)
        }
    }

    fn lesser(self, other: Self) -> Self {
        if self < other || self.is_nan() {
            self
        } else {
            other
        }
    }

    fn greater(self, other: Self) -> Self {
        if self > other || self.is_nan() {
            self
        } else {
            other
        }
    }

    fn root(self) -> Self {
        self.sqrt()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Operators;

impl<T: Operand> MakeOperators<T> for Operators {
    fn make<'a>() -> Vec<Operator<'a, T>> {
        // None is said to commute, so that nothing is reordered.
        let binary = |prio, apply: fn(T, T) -> T| BinOp {
            apply,
            prio,
            is_commutative: false,
        };
        vec![
            Operator::make_bin("min", binary(0, T::lesser)),
            Operator::make_bin("max", binary(0, T::greater)),
            Operator::make_bin_unary("+", binary(1, T::add), |it| it),
            Operator::make_bin_unary("-", binary(2, T::sub), T::neg),
            Operator::make_bin("*", binary(3, T::mul)),
            Operator::make_bin("/", binary(4, T::div)),
            Operator::make_bin("^", binary(5, T::power)),
            Operator::make_unary("sqrt", T::root),
            Operator::make_unary("abs", |it: T| it.clone().greater(-it)),
        ]
    }
}

/// `text` with each `max(a, b)` as `((a) max (b))`. exmex's own reading of calls fails on one within another.
pub(super) fn with_infix_calls(text: &str) -> String {
    let (mut infix, mut open_calls) = (String::new(), Vec::new());
    for symbol in text.chars() {
        match (symbol, open_calls.last()) {
            ('(', _) => {
                let call = ["min", "max"]
                    .into_iter()
                    .find(|name| infix.trim_end().ends_with(name));
                call.iter()
                    .for_each(|name| infix.truncate(infix.trim_end().len() - name.len()));
                infix += call.map_or("(", |_| "((");
                open_calls.push(call);
            }
            (',', Some(Some(name))) => infix += &format!(") {name} ("),
            (')', _) => infix += open_calls.pop().flatten().map_or(")", |_| "))"),
            _ => infix.push(symbol),
        }
    }
    infix
}
