//! One tab of the browser, used as a player or a script would.

use std::fs;
use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};

use crate::Result;
use crate::browser::{Browser, logged_line};

pub(crate) struct Tab {
    target: String,
    session: String,
}

impl Tab {
    /// Opens an empty one, in front of all others.
    pub(crate) fn new(browser: &mut Browser) -> Result<Self> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let made = browser.call(None, "Target.createTarget", json!({ "url": "about:blank" }))?;
        let target = text(&made["targetId"]);
        let params = json!({ "targetId": target, "flatten": true });
        let session = text(&browser.call(None, "Target.attachToTarget", params)?["sessionId"]);
        let tab = Self { target, session };
        tab.call(browser, "Runtime.enable", json!({}))?;
        tab.call(browser, "Page.enable", json!({}))?;
        Ok(tab)
    }

    pub(crate) fn call(&self, browser: &mut Browser, method: &str, params: Value) -> Result<Value> {
        browser.call(Some(&self.session), method, params)
    }

    pub(crate) fn go_to(&self, browser: &mut Browser, address: &str) -> Result {
        self.call(browser, "Page.navigate", json!({ "url": address })).map(drop)
    }

    pub(crate) fn bring_to_front(&self, browser: &mut Browser) -> Result {
        self.call(browser, "Page.bringToFront", json!({})).map(drop)
    }

    /// Returns once the tab has gone.
    pub(crate) fn close(self, browser: &mut Browser) -> Result {
        self.call(browser, "Page.close", json!({}))?;
        let has_gone = |message: &Value| {
            message["method"] == "Target.detachedFromTarget"
                && message["params"]["targetId"] == self.target
        };
        browser.wait_for("the end of the tab", has_gone).map(drop)
    }

    /// The value of some JavaScript, or of the promise that it gives. What it throws is the error.
    pub(crate) fn evaluate(&self, browser: &mut Browser, script: &str) -> Result<Value> {
        let params = json!({ "expression": script, "awaitPromise": true, "returnByValue": true });
        let mut answer = self.call(browser, "Runtime.evaluate", params)?;
        if let Some(details) = answer.get("exceptionDetails") {
            let thrown = details["exception"]["description"].as_str().unwrap_or("an exception");
            return Err(format!("{script}: {}", thrown.lines().next().unwrap_or(thrown)).into());
        }
        Ok(answer["result"]["value"].take())
    }

    /// Waits for a line in the console that has this text, and gives it from there on.
    pub(crate) fn hear(&self, browser: &mut Browser, text: &str) -> Result<String> {
        let rest = |message: &Value| {
            let line = logged_line(message).filter(|_| message["sessionId"] == self.session)?;
            Some(line[line.find(text)?..].to_owned())
        };
        let message = browser.wait_for(&format!("the line {text:?}"), |it| rest(it).is_some())?;
        Ok(rest(&message).unwrap_or_default())
    }

    pub(crate) fn wait_for_event(&self, browser: &mut Browser, name: &str) -> Result<Value> {
        let fits =
            |message: &Value| message["method"] == name && message["sessionId"] == self.session;
        Ok(browser.wait_for(name, fits)?["params"].take())
    }

    /// Returns when the page has had a few frames, however slow those are.
    pub(crate) fn wait_for_frames(&self, browser: &mut Browser) -> Result {
        let script = "(async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) })()";
        self.evaluate(browser, script).map(drop)
    }

    pub(crate) fn click(&self, browser: &mut Browser, [x, y]: [u32; 2]) -> Result {
        let event = |kind, button| json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": 1 });
        self.call(browser, "Input.dispatchMouseEvent", event("mouseMoved", "none"))?;
        self.call(browser, "Input.dispatchMouseEvent", event("mousePressed", "left"))?;
        self.call(browser, "Input.dispatchMouseEvent", event("mouseReleased", "left")).map(drop)
    }

    pub(crate) fn set_key(&self, browser: &mut Browser, letter: char, is_down: bool) -> Result {
        let kind = if is_down { "keyDown" } else { "keyUp" };
        let code = format!("Key{}", letter.to_ascii_uppercase());
        let event = json!({ "type": kind, "key": letter, "code": code });
        self.call(browser, "Input.dispatchKeyEvent", event).map(drop)
    }

    pub(crate) fn screenshot(&self, browser: &mut Browser, path: &Path) -> Result {
        self.wait_for_frames(browser)?;
        let picture = self.call(browser, "Page.captureScreenshot", json!({}))?;
        let picture = picture["data"].as_str().unwrap_or_default();
        Ok(fs::write(path, base64::engine::general_purpose::STANDARD.decode(picture)?)?)
    }
}
