//! Reading what has been registered at link time.

/// Every `T` that the program has submitted to `inventory`, in no particular order.
pub fn linked<T: inventory::Collect>() -> impl Iterator<Item = &'static T> {
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    run_constructors();
    inventory::iter::<T>.into_iter()
}

/// In a browser, the linker runs the constructors that fill the lists only if no code in the program
/// does. Bevy has such code, and may run it after a game has built its manager. The lists would then
/// be empty, and a save would load with none of its migrations.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[expect(unsafe_code, reason = "the linker makes this function, and no safe call leads to it")]
fn run_constructors() {
    unsafe extern "C" {
        fn __wasm_call_ctors();
    }
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: The linker defines the function with this signature. Its constructors may have run
    // before, which they must allow on this target: without this call, the linker would run them all
    // at each call into the module. Those of `inventory` do nothing the second time.
    ONCE.call_once(|| unsafe { __wasm_call_ctors() });
}
