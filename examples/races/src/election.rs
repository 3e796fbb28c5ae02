//! One term of a three-node leader election, under partitions.

use racelaw::net::Peer;
use racelaw::sync::atomic::{AtomicBool, Ordering::SeqCst};
use racelaw::thread;

use crate::Form;

const NAMES: [&str; 3] = ["a", "b", "c"];

struct Node {
    name: &'static str,
    /// Takes requests for its vote, and answers whether it is given.
    peer: Peer<(), bool>,
    has_voted: AtomicBool,
}

impl Node {
    fn vote(&self) -> bool {
        !self.has_voted.swap(true, SeqCst)
    }

    fn serve(&self) {
        while let Some(((), candidate)) = self.peer.accept_blocking() {
            candidate.reply(self.vote());
        }
    }

    /// Asks for every node's vote, and says whether it has won.
    fn stand(&self, nodes: &[Node], form: Form) -> bool {
        let others = nodes.iter().filter(|node| node.name != self.name);
        let mut answers = vec![self.vote()];
        answers.extend(others.flat_map(|node| node.peer.link_from(self.name).request_blocking(())));
        let votes = answers.iter().filter(|&&given| given).count();
        match form {
            // Each side of a partition has a majority of those that answer.
            Form::Buggy => 2 * votes > answers.len(),
            Form::Fixed => 2 * votes > nodes.len(),
        }
    }
}

/// Whichever node is cut off, two candidates do not both win.
pub fn law(form: Form) {
    let nodes = NAMES.map(|name| Node {
        name,
        peer: Peer::new(name),
        has_voted: AtomicBool::new(false),
    });
    if let Some(cut_off) = nodes.get(racelaw::choose(NAMES.len() + 1)) {
        for node in nodes.iter().filter(|node| node.name != cut_off.name) {
            node.peer.partition(cut_off.name);
            cut_off.peer.partition(node.name);
        }
    }
    let wins = thread::scope(|scope| {
        for node in &nodes {
            let voter = thread::Builder::new().name(format!("voter {}", node.name));
            voter.spawn_scoped(scope, || node.serve()).unwrap();
        }
        let rival = scope.spawn(|| nodes[1].stand(&nodes, form));
        let wins = [nodes[0].stand(&nodes, form), rival.join().unwrap()];
        nodes.iter().for_each(|node| node.peer.close());
        wins
    });
    assert!(wins != [true, true], "two leaders in one term");
    racelaw::sometimes("a leader is elected", wins.contains(&true));
}
