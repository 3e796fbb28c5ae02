//! Laws that hold, one of each shape.

use std::sync::Arc;
use std::time::Duration;

use racelaw::seams::{Join, Lock, Runtime, Timers};
use racelaw::{Counter, Gate, Rendezvous, expect_eq, law, task, time};

/// A second caller passes
/// while the first is held.
#[law(B1, prove)]
fn the_second_caller_overtakes<R: Runtime>() {
    let scoring = Gate::<R>::holding_first("scoring");
    let first = R::spawn_named("first", {
        let scoring = scoring.clone();
        move || scoring.enter()
    });
    scoring.wait_until_held();
    expect_eq!(scoring.enter(), 2);
    scoring.open();
    expect_eq!(first.join(), 1);
}

#[law(B1, part = "files", once)]
fn it_runs_in_its_package() -> std::io::Result<()> {
    std::fs::metadata("tests/laws.rs").map(drop)
}

/// Two callers are inside the work together.
#[law(B2)]
fn callers_meet<R>()
where
    R: Runtime,
{
    let work = Rendezvous::<R>::new("work", 2);
    let other = R::spawn({
        let work = work.clone();
        move || work.meet()
    });
    work.meet();
    other.join();
    work.expect_entries(2);
}

/// An async task is held for an hour of virtual time.
#[law(B3)]
async fn an_async_task_is_held() {
    let send = <Gate>::holding_all("send");
    let sender = task::spawn({
        let send = send.clone();
        async move { send.enter_async().await }
    });
    send.until_held().await;
    time::sleep(Duration::from_secs(3600)).await;
    send.open();
    expect_eq!(sender.await.unwrap(), 1);
}

/// A suite knows its own ids.
#[law(B4, once)]
fn ids_are_listed_in_order() {
    expect_eq!(racelaw::law_ids(), ["B1", "B2", "B3", "B4", "B5", "B6", "B21"]);
}

/// A sleep takes as long as it says.
#[law(B5)]
fn sleeping_moves_the_clock<R: Runtime>() {
    let start = R::now();
    R::sleep(Duration::from_secs(3600));
    expect_eq!(R::now() - start, Duration::from_secs(3600));
}

/// A law may ask more of its runtime than every backend has.
#[law(B6)]
fn timers_are_at_hand<R: Runtime + Timers>() {
    task::block_on(R::sleep_until(R::now()));
}

/// Five depositors, with too many orders to try, all land.
#[law(B21, schedules = 200)]
fn many_deposits_add_up<R: Runtime>() {
    let (balance, deposits) = (Arc::new(R::lock("balance", 0)), Counter::<R>::new("deposit"));
    let depositors = [1, 2, 3, 4, 5].map(|amount| {
        let (balance, deposits) = (balance.clone(), deposits.clone());
        R::spawn(move || {
            deposits.enter();
            *balance.lock() += amount;
        })
    });
    depositors.into_iter().for_each(Join::join);
    expect_eq!(*balance.lock(), 15, "the balance");
}

racelaw::main!(B1..=B6, B21);
