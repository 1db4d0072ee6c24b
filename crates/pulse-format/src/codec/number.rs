//! Reading a number as another type, only where that loses nothing.

use crate::Value;
use crate::shape::Leaf;

/// A number type that a stored number of any type may be read as.
pub(super) trait Exact: Sized {
    /// The same number, or `None` if this type cannot hold it exactly.
    fn exactly(value: &Value) -> Option<Self>;
}

/// 2^127: the first float that an `i128` cannot hold. Casts saturate, so the bound must be tested.
const I128_END: f64 = -(i128::MIN as f64);

fn whole(float: f64) -> Option<i128> {
    (float.fract() == 0.0 && (-I128_END..I128_END).contains(&float)).then_some(float as i128)
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Exact for $type {
            fn exactly(value: &Value) -> Option<Self> {
                match *value {
                    Value::Int(int) => int.try_into().ok(),
                    Value::BigInt(int) => int.try_into().ok(),
                    Value::F32(float) => whole(float.into())?.try_into().ok(),
                    Value::F64(float) => whole(float)?.try_into().ok(),
                    _ => None,
                }
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);

impl Exact for f64 {
    fn exactly(value: &Value) -> Option<Self> {
        match *value {
            Value::Int(int) => Some(int as Self).filter(|float| whole(*float) == Some(int)),
            Value::F32(float) => Some(float.into()),
            Value::F64(float) => Some(float),
            _ => None,
        }
    }
}

impl Exact for f32 {
    fn exactly(value: &Value) -> Option<Self> {
        if let Value::F32(float) = *value {
            return Some(float);
        }
        let wide = f64::exactly(value)?;
        Some(wide as Self).filter(|narrow| f64::from(*narrow) == wide || wide.is_nan())
    }
}

/// Whether the plainest type that asks for `leaf` reads `value`.
pub fn leaf_takes(leaf: Leaf, value: &Value) -> bool {
    match (leaf, value) {
        (Leaf::U8, _) => u8::exactly(value).is_some(),
        (Leaf::U16, _) => u16::exactly(value).is_some(),
        (Leaf::U32, _) => u32::exactly(value).is_some(),
        (Leaf::U64, _) => u64::exactly(value).is_some(),
        (Leaf::U128, _) => u128::exactly(value).is_some(),
        (Leaf::I8, _) => i8::exactly(value).is_some(),
        (Leaf::I16, _) => i16::exactly(value).is_some(),
        (Leaf::I32, _) => i32::exactly(value).is_some(),
        (Leaf::I64, _) => i64::exactly(value).is_some(),
        (Leaf::I128, _) => i128::exactly(value).is_some(),
        (Leaf::F32, _) => f32::exactly(value).is_some(),
        (Leaf::F64, _) => f64::exactly(value).is_some(),
        (Leaf::String, Value::String(_)) | (Leaf::Bytes, Value::Bytes(_) | Value::Id(_)) => true,
        (Leaf::Bytes, Value::List(items)) => items.values().all(|item| leaf_takes(Leaf::U8, &item)),
        (Leaf::Bytes, _) => false,
        (Leaf::Bool, _) => matches!(value, Value::Bool(_)),
        (Leaf::Unit, _) => value.to::<()>().is_ok(),
        (Leaf::Char, _) => value.to::<char>().is_ok(),
        (Leaf::String, _) => value.to::<String>().is_ok(),
        (Leaf::Id, _) => value.to::<crate::SaveId>().is_ok(),
    }
}

/// A stored leaf, for an error message.
pub(super) fn describe(value: &Value) -> String {
    match value {
        Value::Int(int) => int.to_string(),
        Value::BigInt(int) => int.to_string(),
        Value::F32(float) => format!("{float:?}"),
        Value::F64(float) => format!("{float:?}"),
        Value::Bool(flag) => format!("`{flag}`"),
        Value::Char(_) | Value::String(_) => "text".into(),
        Value::Id(_) => "an id".into(),
        Value::Bytes(_) => "bytes".into(),
        _ => "nothing".into(),
    }
}
