use racelaw::{Sim, law, thread};
use till::Till;
/// Additions made at once both land.
#[law(T1)]
fn both_land() {
    let till = Till::<Sim>::new();
    thread::scope(|scope| { scope.spawn(|| till.add(1)); till.add(2) });
    assert_eq!(till.total(), 3);
}
/// An addition locks once.
#[law(T2, once)]
fn locks_once() {
    let source = racelaw::source::Source::read("till/src").unwrap();
    source.inside("Till::add").unwrap().calls("lock").unwrap().assert_count(1);
}
/// Holds whatever happens.
#[law(U1, seams_only)]
fn empty() {}
/// Never holds.
#[law(U2)]
fn red() { panic!() }
/// Skips under its mutant.
#[law(U3)]
fn skips() { if Till::<Sim>::new().total() == 99 { racelaw::skip("odd") } }
racelaw::main!();
