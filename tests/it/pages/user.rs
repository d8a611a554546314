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
            "Escape" => (27, ""),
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
        let is_there = format!("document.activeElement.matches({})", json!(selector));
        for _ in 0..120 {
            self.press("Tab");
            if self.eval(&is_there) == true {
                return;
            }
        }
        panic!("Tab never reaches {selector}");
    }

    pub fn back(&mut self) {
        self.eval("new Promise(done => { addEventListener('popstate', () => requestAnimationFrame(() => setTimeout(done))); history.back() })");
    }

    /// Follows a link to a skill and goes back, which must leave the page as it was.
    pub fn visit_and_return(&mut self, link: &str, skill: &str) {
        let find = format!("document.querySelector({})", json!(link));
        self.eval(&format!("{find}.scrollIntoView({{block: 'center'}})"));
        let place = format!("[scrollY, {find}.getBoundingClientRect().top]");
        let before = self.eval(&place);
        self.click(link);
        assert_eq!(self.sees(".opener[aria-expanded=true]"), [skill], "{link}");
        assert_ne!(self.eval(&place), before, "{link} goes nowhere");
        self.back();
        assert_eq!(self.eval(&place), before, "{link}");
        assert_eq!(self.sees(".more"), [""; 0], "{link}");
        let has_the_focus = self.eval(&format!("document.activeElement === {find}"));
        assert_eq!(has_the_focus, true, "{link}");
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
