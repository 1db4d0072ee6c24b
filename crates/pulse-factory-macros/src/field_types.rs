//! What the derive can tell about a field from the way its type is written.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::Type;

/// Types that skip no field of their own.
const PLAIN: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize str \
    String Option Box Vec VecDeque BTreeMap BTreeSet HashMap HashSet Duration SaveId Entity \
    Vec2 Vec3 Vec3A Vec4 IVec2 IVec3 UVec2 UVec3 Quat";

/// Whether nothing inside the type can be skipped, so that a load need not look into it.
pub(crate) fn is_plain(ty: &Type) -> bool {
    names_in(ty.to_token_stream()).iter().all(|name| PLAIN.split(' ').any(|plain| plain == name))
}

/// Whether the type names a lock or an atomic.
pub(crate) fn has_lock_or_atomic(ty: &Type) -> bool {
    let is_one = |name: &String| name == "Mutex" || name == "RwLock" || name.starts_with("Atomic");
    names_in(ty.to_token_stream()).iter().any(is_one)
}

fn names_in(tokens: TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Ident(name) => names.push(name.to_string()),
            TokenTree::Group(group) => names.extend(names_in(group.stream())),
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
    }
    names
}
