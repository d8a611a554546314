//! What a person does in a browser, and sees there.

use serde_json::json;

use super::browser::Browser;

impl Browser {
    /// With the mouse, so that it fails on what is hidden or covered.
    pub fn click(&mut self, selector: &str) {
        let middle = self.eval(&format!(
            "{{ const target = document.querySelector({}); target.scrollIntoView({{block: 'center'}});
                const box = target.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "ArrowDown" => (40, ""),
            other => panic!("no code for {other}"),
        };
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}),
            );
        }
    }

    /// Presses Tab until `selector` has the focus.
    pub fn tab_to(&mut self, selector: &str) {
        let reached = (0..120).any(|_| {
            self.press("Tab");
            self.eval(&format!(
                "document.activeElement.matches({})",
                json!(selector)
            )) == true
        });
        assert!(reached, "Tab never reaches {selector}");
    }

    pub fn back(&mut self) {
        self.eval("new Promise(done => { addEventListener('popstate', () => setTimeout(done)); history.back() })");
    }

    pub fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    /// The text of each match that is on show.
    pub fn sees(&mut self, selector: &str) -> Vec<String> {
        let texts = self.eval(&format!(
            "[...document.querySelectorAll({})].filter(found => found.checkVisibility()).map(found => found.textContent.trim())",
            json!(selector)
        ));
        serde_json::from_value(texts).unwrap()
    }

    pub fn scrolls_sideways_at(&mut self, width: u32) -> bool {
        self.resize(width);
        self.eval("document.documentElement.scrollWidth > document.documentElement.clientWidth")
            == true
    }
}
