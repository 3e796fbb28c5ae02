use crate::*;

fn kernel(body: &str) -> Source {
    source(&format!(
        "fn score() {{}} fn indirect() {{ score() }}
         impl K {{
             fn table(&self) -> MutexGuard<T> {{ self.table.lock().unwrap() }}
             fn with(&self, f: F) {{ let held = self.table(); f(&held) }}
             fn subject(&self) {{ {body} }}
         }}"
    ))
}

fn held(body: &str) -> Vec<String> {
    let found = kernel(body).held_across("table", "score").unwrap();
    found.iter().map(|finding| finding.name.clone()).collect()
}

#[test]
fn callers_of_an_accessor_take_the_lock() {
    let code = kernel(
        "self.table(); let t = &self.table; t.try_lock(); Lock::lock(&self.table); self.other.lock();",
    );
    code.locks("table")
        .unwrap()
        .assert_only_in(["K::with", "K::subject"]);
    code.inside("subject")
        .unwrap()
        .locks("table")
        .unwrap()
        .assert_count(3);
}

#[test]
fn a_live_guard_is_seen() {
    for body in [
        "let g = self.table.lock(); score();",
        "let _g = self.table.lock().unwrap(); if x { score() }",
        "let Some(g) = self.table.try_lock() else { return }; score();",
        "let g = self.table(); if x { drop(g); } score();",
        "let g = self.table(); let h = g; score();",
        "let g = self.table(); let g = 1; drop(g); score();",
        "let g = self.table.blocking_write_owned(); score();",
        "let g = unsafe { self.table() }; score();",
        "fn pass(g: Guard) -> Guard { g } let g = pass(self.table()); score();",
        "let c = Claim { g: self.table() }; score();",
        "let g = { let t = self.table(); t }; score();",
        "let s = &self.table().sessions; score();",
        "let g; { g = self.table(); } score();",
        "kept.push(self.table()); score();",
        "match self.table().get(id) { _ => score() }",
        "if let Some(s) = self.table().get(id) { score() }",
        "for s in self.table().iter() { score() }",
        "self.table().insert(id, score());",
        "score(self.table().len());",
        "self.with(|t| score());",
        "let g = self.table(); assert!(score());",
    ] {
        assert_eq!(held(body), ["score"], "{body}");
    }
}

#[test]
fn a_guard_that_is_gone_is_not_seen() {
    for body in [
        "score(); let g = self.table();",
        "{ let g = self.table(); } score();",
        "let table = self.table.lock(); check(&table); drop(table); score();",
        "let _ = self.table(); score();",
        "let n = self.table().len(); score();",
        "let s = { let t = self.table(); t.get(id).clone() }; score();",
        "if self.table().is_empty() { score() }",
        "let g = self.other.lock(); score();",
        "match x { A => self.table().clear(), B => score() }",
    ] {
        assert_eq!(held(body), [""; 0], "{body}");
    }
}

#[test]
fn calls_are_followed_through_functions_and_closures() {
    assert_eq!(
        held("let g = self.table(); indirect();"),
        ["indirect → score"]
    );
    assert_eq!(
        held("let f = || score(); let g = self.table(); f();"),
        ["a closure → score"]
    );
}

#[test]
fn a_lock_that_is_handed_on_is_refused() {
    assert!(error(kernel("helper(&self.table);").locks("table")).contains("cannot follow"));
    assert!(error(kernel("odd!(=> self.table);").locks("table")).contains("cannot be read"));
}
