//! JavaScript's errors, bytes and promises as Rust's.

use std::io::{self, ErrorKind};

use js_sys::{Array, Function, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};

use crate::background::oneshot;

/// Runs work on the page's event loop. JavaScript's futures are not `Send`, and this one is.
///
/// The work also goes on when nobody polls this. A transaction needs that, since it commits by
/// itself unless its next request comes right after the answer to the last.
pub(super) fn on_event_loop<T: Send + 'static, F: Future<Output = io::Result<T>> + 'static>(
    work: F,
) -> impl Future<Output = io::Result<T>> + Send + use<T, F> {
    let (sender, receiver) = oneshot();
    spawn_local(async move { sender.send(work.await) });
    async move { receiver.receive().await.unwrap_or_else(|| Err(ErrorKind::Interrupted.into())) }
}

/// The kind decides what a load does: it takes a backup only if the file is lost for good.
pub(super) fn error(thrown: impl Into<JsValue>) -> io::Error {
    let thrown = thrown.into();
    let text = |key| property(&thrown, key).and_then(|text| text.as_string()).unwrap_or_default();
    let name = text("name");
    let (kind, meaning) = match name.as_str() {
        "QuotaExceededError" => {
            (ErrorKind::QuotaExceeded, "the browser has no room left for this site")
        }
        "SecurityError" => {
            (ErrorKind::PermissionDenied, "the browser lets this page store nothing")
        }
        "NotReadableError" => (ErrorKind::InvalidData, "the browser has lost the file"),
        "VersionError" => {
            (ErrorKind::Unsupported, "a newer build of the game has changed the database")
        }
        "TimeoutError" => (ErrorKind::ResourceBusy, "another tab has been saving for too long"),
        _ => (ErrorKind::Other, "the browser has failed"),
    };
    let details = format!("{name} {}", text("message"));
    io::Error::new(kind, format!("{meaning} ({})", details.trim()))
}

/// `None` if there is no such object or property.
pub(super) fn property(object: &JsValue, key: &str) -> Option<JsValue> {
    Reflect::get(object, &key.into()).ok().filter(|value| !value.is_undefined())
}

/// An API that only a page from HTTPS or from this machine has, such as `locks`.
pub(super) fn navigator_api(name: &str) -> Option<JsValue> {
    property(&property(&js_sys::global(), "navigator")?, name)
}

/// Calls a method that `web-sys` offers only behind a flag for unstable APIs.
pub(super) fn call(object: &JsValue, method: &str, arguments: &[&JsValue]) -> io::Result<JsValue> {
    let method: Function = Reflect::get(object, &method.into()).map_err(error)?.unchecked_into();
    Reflect::apply(&method, object, &Array::from_iter(arguments)).map_err(error)
}

/// An object with one property, as a call takes its options.
pub(super) fn option(key: &str, value: &JsValue) -> io::Result<JsValue> {
    let object = Object::new();
    Reflect::set(&object, &key.into(), value).map_err(error)?;
    Ok(object.into())
}

/// Waits for a promise.
pub(super) async fn settled(promise: impl Into<JsValue>) -> io::Result<JsValue> {
    JsFuture::from(promise.into().unchecked_into::<Promise>()).await.map_err(error)
}

/// Waits until the function that `listen` gets is called. It listens from this call on.
pub(super) fn called(mut listen: impl FnMut(&Function)) -> JsFuture {
    Promise::new(&mut |resolve, _| listen(&resolve)).into()
}

/// A file that does not fit the memory is an error, where `Uint8Array::to_vec` would end the game.
pub(super) fn to_bytes(array: &Uint8Array) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(array.length() as usize)?;
    bytes.resize(array.length() as usize, 0);
    array.copy_to(&mut bytes);
    Ok(bytes)
}
