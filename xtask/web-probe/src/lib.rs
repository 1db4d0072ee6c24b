//! The half of `cargo xtask web --check` that runs in the page. It uses Pulse as a game would.
//!
//! Each exported function is one check, and fails by returning an error or by panicking.

mod frames;
mod games;
mod store;

use pulse_hecs::prelude::*;
use wasm_bindgen::prelude::*;

type Checked<T = ()> = Result<T, JsError>;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn log(line: &str);

    #[wasm_bindgen(js_name = nextFrame)]
    async fn next_frame();
}

#[wasm_bindgen(start)]
fn show_panics() {
    std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
}

/// Each check is a game of its own.
fn slots_of(title: &str) -> Checked<Slots> {
    Ok(Slots::for_game("Probe", title)?)
}

/// Asks in each frame, until there is an answer.
async fn frames_until<T>(mut frame: impl FnMut() -> Option<T>) -> T {
    loop {
        next_frame().await;
        if let Some(answer) = frame() {
            return answer;
        }
    }
}

async fn run(
    manager: &mut SaveManager<Hecs>,
    world: &mut hecs::World,
    request: impl Into<pulse_hecs::pulse_core::Request>,
) -> Finished {
    let ticket = Some(manager.start(request));
    frames_until(|| manager.tick(world).into_iter().find(|it| it.ticket() == ticket)).await
}
