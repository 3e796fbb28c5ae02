//! `Arc` and `Weak`.

use racelaw::sync::{Arc, Mutex, mpsc};
use racelaw::{Explorer, Verdict, hint, thread};

use crate::bodies::*;

#[test]
fn a_proof_finds_an_unwrap_that_comes_before_the_other_drop() {
    let unwrapped = results(Explorer::new(), || {
        let (shared, (done, finished)) = (Arc::new(1), mpsc::channel());
        let other = shared.clone();
        thread::spawn(move || {
            done.send(()).unwrap();
            drop(other);
        });
        finished.recv().unwrap();
        Arc::try_unwrap(shared).is_ok()
    });
    assert_eq!(unwrapped, [false, true]);
}

#[test]
fn an_upgrade_races_with_the_last_drop_and_a_count_with_each() {
    let seen = results(Explorer::new(), || {
        let strong = Arc::new(1);
        let weak = Arc::downgrade(&strong);
        thread::spawn(move || drop([strong.clone(), strong]));
        (weak.strong_count(), weak.upgrade().is_some())
    });
    let all = [(0, false), (1, false), (1, true), (2, false), (2, true)];
    assert_eq!(seen, all);
}

#[test]
fn exactly_one_caller_of_into_inner_gets_the_value_and_either_may() {
    let got = results(Explorer::new(), || {
        let mine = Arc::new(1);
        let theirs = mine.clone();
        let other = thread::spawn(move || Arc::into_inner(theirs));
        (Arc::into_inner(mine), other.join().unwrap())
    });
    assert_eq!(got, [(None, Some(1)), (Some(1), None)]);
}

#[test]
fn every_task_that_could_run_the_destructor_does() {
    struct Signs(mpsc::Sender<String>);
    impl Drop for Signs {
        fn drop(&mut self) {
            self.0
                .send(thread::current().name().unwrap().into())
                .unwrap();
        }
    }
    let last = results(Explorer::new(), || {
        let (sender, signed) = mpsc::channel();
        let shared = Arc::new(Signs(sender));
        for (name, shared) in [("a", shared.clone()), ("b", shared.clone()), ("c", shared)] {
            thread::Builder::new()
                .name(name.into())
                .spawn(move || drop(shared))
                .unwrap();
        }
        signed.recv().unwrap()
    });
    assert_eq!(last, ["a", "b", "c"]);
}

#[test]
fn clones_and_drops_of_plain_data_add_no_orders() {
    let outcome = exhaustive().run(|| {
        let total = Arc::new(Mutex::new(0));
        in_parallel(3, |_| {
            (0..2).for_each(|_| *total.clone().lock().unwrap() += 1)
        });
    });
    assert_verdict(&outcome, Verdict::Proved);
    assert_eq!(outcome.orders().unwrap().distinct, 90);
}

#[test]
fn a_spin_on_the_count_is_proved() {
    let outcome = exhaustive().max_steps(2_000).run(|| {
        let mut shared = Arc::new(1);
        let other = shared.clone();
        thread::spawn(move || drop(other));
        while Arc::get_mut(&mut shared).is_none() {
            hint::spin_loop();
        }
    });
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn the_rest_of_std_s_api_behaves_alike_inside_and_outside() {
    let body = || {
        let mut first = Arc::new(vec![1]);
        let second = first.clone();
        Arc::make_mut(&mut first).push(2);
        assert_eq!((first.len(), Arc::unwrap_or_clone(second)), (2, vec![1]));
        let shown: Arc<dyn ToString> = Arc::from(Box::new(5) as Box<dyn ToString>);
        assert_eq!(shown.to_string(), "5");
        struct Node(racelaw::sync::Weak<Node>);
        let node = Arc::new_cyclic(|me| Node(me.clone()));
        assert!(Arc::ptr_eq(&node, &node.0.upgrade().unwrap()));
        assert_eq!((Arc::strong_count(&node), Arc::weak_count(&node)), (1, 1));
        assert_eq!(&*Arc::<str>::default(), "");
    };
    body();
    racelaw::check(body);
}

#[test]
fn a_proof_that_misses_an_order_which_sampling_met_is_no_proof() {
    let outcome = racelaw::Explorer::new().schedules(1000).run(|| {
        let (sender, _receiver) = racelaw::sync::mpsc::channel::<()>();
        let sender = std::sync::Arc::new(sender);
        let shared = sender.clone();
        let other = thread::spawn(move || drop(shared));
        thread::yield_now();
        drop(sender);
        other.join().unwrap();
    });
    assert_verdict(&outcome, Verdict::Sampled);
    assert!(
        outcome.reason().unwrap().contains("sampling met orders"),
        "{outcome}"
    );
}
