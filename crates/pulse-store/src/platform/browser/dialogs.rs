//! Downloads and uploads.

use std::io::{self, ErrorKind};

use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Blob, File, HtmlAnchorElement, HtmlInputElement, Url};

use super::events::document;
use super::js::{self, error};

/// No event tells when a download has read its bytes, so they are freed after this long.
const DOWNLOAD_TIME_IN_MILLISECONDS: u32 = 60_000;

fn element<T: JsCast>(tag: &str) -> io::Result<T> {
    let document = document()
        .ok_or_else(|| io::Error::new(ErrorKind::Unsupported, "a web worker has no dialogs"))?;
    Ok(document.create_element(tag).map_err(error)?.unchecked_into())
}

pub(crate) fn offer_download(file_name: &str, bytes: &[u8]) -> io::Result<()> {
    let link: HtmlAnchorElement = element("a")?;
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)));
    let address = Url::create_object_url_with_blob(&blob.map_err(error)?).map_err(error)?;
    link.set_href(&address);
    link.set_download(file_name);
    link.click();
    let free = Closure::once_into_js(move || Url::revoke_object_url(&address));
    let delay = DOWNLOAD_TIME_IN_MILLISECONDS.into();
    js::call(&js_sys::global(), "setTimeout", &[&free, &delay]).map(drop)
}

/// A file of the player's, of which nothing has been read yet.
pub(crate) struct ChosenFile(File);

impl ChosenFile {
    /// Gives `None` if the player closes the dialog.
    pub(crate) async fn ask() -> io::Result<Option<Self>> {
        js::on_event_loop(async {
            let input: HtmlInputElement = element("input")?;
            input.set_type("file");
            let closed = js::called(|wake| {
                input.set_onchange(Some(wake));
                let _ = input.add_event_listener_with_callback("cancel", wake);
            });
            // The browser would ignore the click, and no event would ever come.
            let activation = js::navigator_api("userActivation");
            if activation
                .and_then(|it| js::property(&it, "isActive"))
                .is_some_and(|it| it.is_falsy())
            {
                let reason = "the browser opens its dialog only just after a click or a key press";
                return Err(io::Error::new(ErrorKind::Unsupported, reason));
            }
            input.click();
            closed.await.map_err(error)?;
            Ok(input.files().and_then(|files| files.get(0)).map(Self))
        })
        .await
    }

    pub(crate) fn size(&self) -> u64 {
        self.0.size() as u64
    }

    /// The first `len` bytes, or all if there are fewer.
    pub(crate) async fn start(&self, len: u64) -> io::Result<Vec<u8>> {
        let file = self.0.clone();
        js::on_event_loop(async move {
            let start = file.slice_with_f64_and_f64(0.0, len as f64).map_err(error)?;
            js::to_bytes(&Uint8Array::new(&js::settled(start.array_buffer()).await?))
        })
        .await
    }
}
