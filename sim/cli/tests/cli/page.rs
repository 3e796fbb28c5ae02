//! `report.html` in a real browser.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::{Ran, racelaw};
use crate::reports::report_of;

const HELPERS: &str = r##"
    const all = (selector) => [...document.querySelectorAll(selector)];
    const shown = () => all(".law").filter((law) => law.checkVisibility()).map((law) => law.id);
    const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const type = (text) => {
        all("#words")[0].value = text;
        all("#words")[0].dispatchEvent(new Event("input", { bubbles: true }));
        return shown();
    };
"##;

/// Opens the page of `ran` with `flags`, and returns the value of `script` there.
fn evaluate(ran: &Ran, flags: &[&str], script: &str) -> Value {
    let probe = format!(
        "<script>{{ {HELPERS} const answer = JSON.stringify((() => {{ {script} }})());\
         document.documentElement.textContent = answer; }}</script></body>"
    );
    let page = ran.out.path().join("probed.html");
    fs::write(&page, ran.file("report.html").replace("</body>", &probe)).unwrap();
    let profile = tempfile::tempdir().unwrap();
    let is_root = page.metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-quic",
            "--disable-sync",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
            "--dump-dom",
        ])
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .args(is_root.then_some("--no-sandbox"))
        .args(flags)
        .arg(&page)
        .output()
        .expect("chromium is on PATH");
    let dom = String::from_utf8(output.stdout).unwrap();
    let answer = dom
        .split_once("<html lang=\"en\">")
        .and_then(|(_, rest)| rest.split_once("</html>"));
    let answer = answer
        .unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)))
        .0;
    serde_json::from_str(&answer.replace("&lt;", "<").replace("&gt;", ">")).expect(answer)
}

#[test]
#[ignore = "needs chromium on PATH"]
fn the_page_opens_on_what_failed_and_works_by_keyboard() {
    let script = r##"
        const moves = ["j", "j", "k", "/"].map((key) => {
            press(key);
            return (document.activeElement.closest(".law") ?? document.activeElement).id;
        });
        const left = (task) => all(`#F1 [data-task=${task}]`)[0].offsetLeft;
        const seen = {
            heading: all("h1")[0].textContent,
            open: all(".law[open]").map((law) => law.id),
            lanes: new Set(["main", "ada", "bob"].map(left)).size,
            marked: all("#F1 .marked").length > 0,
            command: all("#F1 .command code")[1].textContent,
            statement: all("#F5 .statement")[0].textContent,
            scripts: all("script").length,
            fetched: performance.getEntriesByType("resource").length,
            moves,
            filters: ["b2", "F", "depositors", ""].map(type),
        };
        const minor = () => all("#F1 .row.minor").some((row) => row.checkVisibility());
        seen.minor = [minor(), (all("#F1 .brief")[0].click(), minor())];
        all("[name=verdict][value=skipped]")[0].click();
        return { ...seen, skipped: shown() };
    "##;
    let seen = evaluate(
        &racelaw("B2 B21 F1 F5 A1"),
        &["--window-size=1200,900"],
        script,
    );
    let expected = json!({
        "heading": "The gate fails",
        "open": ["F1", "F5"],
        "lanes": 3,
        "marked": true,
        "command": "cargo racelaw replay F1 --seed 0",
        "statement": "This <b>statement</b> | stays text.",
        "scripts": 2,
        "fetched": 0,
        "moves": ["F1", "F5", "F1", "words"],
        "filters": [["B2"], ["F1", "F5"], ["B21"], ["F1", "F5", "A1", "B2", "B21"]],
        "minor": [true, false],
        "skipped": ["A1"],
    });
    assert_eq!(seen, expected);
}

#[test]
#[ignore = "needs chromium on PATH"]
fn the_page_fits_a_narrow_dark_screen() {
    let script = r##"
        const overflows = (element) => element.scrollWidth > element.clientWidth;
        return [getComputedStyle(document.body).backgroundColor, all("html, .trace").some(overflows)];
    "##;
    let flags = [
        "--window-size=400,800",
        "--blink-settings=preferredColorScheme=0",
    ];
    assert_eq!(
        evaluate(&racelaw("F"), &flags, script),
        json!(["rgb(21, 23, 27)", false])
    );
}

#[test]
#[ignore = "needs chromium on PATH"]
fn a_large_page_lays_out_only_the_steps_in_sight() {
    let mut report = racelaw("B2 F2").report();
    let (green, mut red) = (report["laws"][0].clone(), report["laws"][1].clone());
    let steps = &mut red["parts"][0]["failure"]["steps"];
    *steps = steps
        .as_array()
        .unwrap()
        .iter()
        .cycle()
        .take(10_000)
        .cloned()
        .collect();
    let numbered = (1..1000).map(|number| {
        let mut law = green.clone();
        law["id"] = format!("B{number}").into();
        law
    });
    report["laws"] = numbered.chain([red]).collect();
    let script = r##"
        const drawn = all(".row").filter((row) => row.checkVisibility({ contentVisibilityAuto: true }));
        return [all(".law").length, all(".row").length, drawn.length <= 500, type("b999")];
    "##;
    let seen = evaluate(&report_of(&report.to_string(), ""), &[], script);
    assert_eq!(seen, json!([1000, 10_000, true, ["B999"]]));
}
