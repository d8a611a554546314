//! The plot of a run's page, and the way back from its links.

use std::path::PathBuf;

use serde_json::json;

use super::{browser, page_of, runs, skill, two_models};
use crate::support::Scratch;

/// The first two skills share a dot, and the others lie scattered, some close together.
fn crowded_page(scratch: &Scratch) -> PathBuf {
    let mut skills = vec![
        skill("kept", "keep improves", [0, 4], 20),
        skill("greedy", "remove misfires", [0, 4], 20),
    ];
    let names: Vec<_> = (0..18).map(|n| format!("skill-number-{n}")).collect();
    for (n, name) in names.iter().enumerate() {
        let chars = 100 + n * n * 37 % 800;
        skills.push(skill(name, "keep improves", [0, 1 + n % 5], chars));
    }
    runs::write(&scratch.work.join("crowded"), 1, "a-model", &skills);
    page_of(scratch, &["crowded/2026-12-01"])
}

#[test]
fn the_plot_works_by_keyboard_and_on_a_sideways_phone() {
    let Some(mut browser) = browser() else { return };
    let scratch = Scratch::new();
    browser.open(&crowded_page(&scratch));

    browser.tab_to(".dot");
    assert_eq!(browser.sees(".dot.varied:focus"), ["2"]);
    assert_eq!(browser.sees(".legend .varied"), ["mixed verdicts"]);
    browser.press("Enter");
    assert_eq!(browser.sees(".sharing a"), ["kept", "greedy"]);
    browser.tab_to(".sharing a");
    browser.press("Enter");
    assert_eq!(browser.sees(".open .opener:focus"), ["kept"]);
    assert_eq!(browser.sees(".sharing"), [""; 0]);
    browser.back();
    assert_eq!(browser.sees(".sharing a:focus"), ["kept"]);
    browser.press("Escape");
    assert_eq!(browser.sees(".dot.varied:focus"), ["2"]);

    for _ in 1..browser.sees(".dot").len() {
        browser.press("Tab");
        let named = browser.sees(".dot:focus .label, .shared:focus");
        assert_eq!(named.len(), 1, "a dot is skipped, or has no name");
    }
    let name = browser.sees(".dot:focus .label");
    browser.press("Enter");
    assert_eq!(browser.sees(".open .opener:focus"), name);
    browser.back();

    let labels_by_another_dot = "{
        const shown = (selector) => [...document.querySelectorAll(selector)].filter(it => it.checkVisibility());
        const gap = (label, dot) => {
            const box = label.getBoundingClientRect();
            const spot = dot.getBoundingClientRect();
            const x = spot.x + spot.width / 2;
            const y = spot.y + spot.height / 2;
            return Math.hypot(Math.max(box.left - x, x - box.right, 0), Math.max(box.top - y, y - box.bottom, 0));
        };
        shown('.label:not(.on-demand)')
            .filter(label => shown('.dot').some(dot => dot !== label.parentNode && gap(label, dot) < 1.5 * gap(label, label.parentNode)))
            .map(label => label.textContent) }";
    for width in [1280, 1061, 844, 360] {
        assert!(!browser.scrolls_sideways_at(width));
        assert_ne!(browser.sees(".label:not(.on-demand)"), [""; 0]);
        assert_eq!(browser.eval(labels_by_another_dot), json!([]), "{width}");
    }

    browser.set_screen(844, 390);
    browser.click(".wide.varied");
    let is_on_the_screen =
        "{ const box = document.querySelector(':popover-open').getBoundingClientRect();
        box.top >= 0 && box.left >= 0 && box.bottom <= innerHeight && box.right <= innerWidth }";
    assert_eq!(browser.eval(is_on_the_screen), true);
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
fn back_returns_to_the_link_that_was_followed() {
    let Some(mut browser) = browser() else { return };
    let scratch = Scratch::new();
    two_models(&scratch);
    browser.open(&page_of(&scratch, &["2026-12-02"]));
    browser.visit_and_return("#since a", "basic-math");
    browser.visit_and_return(".dot.wide.keep", "ticket-ids");
    browser.set_screen(844, 390);
    browser.visit_and_return("#since a", "basic-math");
    assert_eq!(browser.complaints(), [""; 0]);
}
