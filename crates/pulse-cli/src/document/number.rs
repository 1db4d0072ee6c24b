//! Numbers that come back exactly, also from an editor that holds every number as a double.

use std::str::FromStr;

use pulse_format::Value;
use serde::{Serialize, Serializer};

use crate::json::{Json, Mistake, Piece};

/// Larger integers are quoted, since a double would round them.
pub(super) const MAX_EXACT: u128 = (1 << 53) - 1;

pub(super) fn write_unsigned(number: u64) -> Json {
    if u128::from(number) <= MAX_EXACT { number.into() } else { Json::text(number) }
}

/// A whole number from `min` to `max`, in any spelling: `30`, `"30"`, `30.0`, `3e1`.
pub(super) fn read_int(piece: Piece<'_>, min: i128, max: u128) -> Result<Value, Mistake> {
    let int = scaled(piece.numeral(), 0).and_then(|(negative, magnitude)| {
        if negative {
            0i128.checked_sub_unsigned(magnitude).filter(|int| *int >= min).map(Value::Int)
        } else {
            (magnitude <= max).then(|| magnitude.into())
        }
    });
    int.ok_or_else(|| piece.expected(format_args!("a whole number from {min} to {max}")))
}

pub(super) fn read_unsigned<T: TryFrom<u128>>(piece: Piece<'_>) -> Result<T, Mistake> {
    let int = scaled(piece.numeral(), 0).filter(|(negative, _)| !negative);
    int.and_then(|(_, int)| int.try_into().ok()).ok_or_else(|| {
        piece.expected(format_args!("a whole number of {} bits, from 0 up", size_of::<T>() * 8))
    })
}

/// The sign and magnitude of a decimal times ten to the power `shift`, if that is a whole number.
pub(super) fn scaled(decimal: &str, shift: i64) -> Option<(bool, u128)> {
    let unsigned = decimal.strip_prefix('-').unwrap_or(decimal);
    let is_negative = unsigned.len() < decimal.len();
    // Nearly every number is plain digits, and a tile map has millions of them.
    if shift == 0
        && !unsigned.starts_with('+')
        && let Ok(magnitude) = unsigned.parse::<u64>()
    {
        return Some((is_negative, magnitude.into()));
    }
    let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [whole, fraction].concat();
    if whole.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let significant = digits.trim_end_matches('0');
    let power = i64::from(exponent.parse::<i32>().ok()?) + shift + whole.len() as i64;
    let magnitude = match significant {
        "" => 0,
        _ => {
            let zeros = u32::try_from(power - significant.len() as i64).ok()?;
            significant.parse::<u128>().ok()?.checked_mul(10u128.checked_pow(zeros)?)?
        }
    };
    Some((is_negative, magnitude))
}

pub(super) trait Float: Copy + Serialize + FromStr + Into<f64> {
    const NAME: &str;
    /// The NaN that is written as plain `"NaN"`.
    const QUIET_NAN: u64;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Option<Self>;
}

macro_rules! float {
    ($($type:ty: $nan:literal),*) => {$(
        impl Float for $type {
            const NAME: &str = stringify!($type);
            const QUIET_NAN: u64 = $nan;

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn with_bits(bits: u64) -> Option<Self> {
                bits.try_into().ok().map(Self::from_bits)
            }
        }
    )*};
}
float!(f32: 0x7fc0_0000, f64: 0x7ff8_0000_0000_0000);

/// A float as a number, or as text where JSON has no number for it.
pub(super) struct ExactFloat<F>(pub(super) F);

impl<F: Float> Serialize for ExactFloat<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let float = self.0;
        match float.into() {
            wide if wide.is_finite() => float.serialize(serializer),
            wide if wide.is_infinite() => serializer.collect_str(&wide),
            _ if float.bits() == F::QUIET_NAN => serializer.serialize_str("NaN"),
            _ => serializer.collect_str(&format_args!("NaN:{:x}", float.bits())),
        }
    }
}

pub(super) fn read_float<F: Float>(piece: Piece<'_>) -> Result<F, Mistake> {
    let numeral = piece.numeral();
    let float = match numeral.strip_prefix("NaN:") {
        Some(bits) => (u64::from_str_radix(bits, 16).ok().and_then(F::with_bits))
            .filter(|float| (*float).into().is_nan()),
        None if numeral == "NaN" => F::with_bits(F::QUIET_NAN),
        // Parsing turns a number that is too large into infinity, which nobody meant.
        None => numeral.parse().ok().filter(|float: &F| {
            (*float).into().is_finite() || !numeral.contains(|c: char| c.is_ascii_digit())
        }),
    };
    float.ok_or_else(|| {
        piece.expected(format_args!(r#"a number that fits an {}, "NaN", "inf" or "-inf""#, F::NAME))
    })
}
