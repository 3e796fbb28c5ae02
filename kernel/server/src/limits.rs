//! The bounds on what clients can make the server hold or wait for.

use std::num::NonZero;
use std::time::Duration;

/// The server's limits. The limit on sessions is the adapter's.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The most bytes in one body.
    pub body_bytes: usize,
    /// The most bytes in a request's line and headers.
    pub head_bytes: usize,
    /// The most bytes of all the bodies that are arriving or waiting for a worker.
    pub held_bytes: usize,
    /// The most connections.
    pub connections: usize,
    /// The most submissions that are scored at once. The rest wait.
    pub workers: NonZero<usize>,
    /// The time for a head, from its first byte.
    pub head_time: Duration,
    /// The time for a body.
    pub body_time: Duration,
    /// How long a write may stay blocked.
    pub write_time: Duration,
    /// How long a connection may wait between requests.
    pub idle_time: Duration,
    /// The longest silence on an event stream.
    pub ping_interval: Duration,
    /// How long stopping waits for work in flight.
    pub grace: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let two = NonZero::<usize>::MIN.saturating_add(1);
        Self {
            body_bytes: 8 << 20,
            head_bytes: 64 << 10,
            held_bytes: 256 << 20,
            connections: 1024,
            workers: std::thread::available_parallelism().map_or(two, |cores| cores.max(two)),
            head_time: Duration::from_secs(10),
            body_time: Duration::from_secs(60),
            write_time: Duration::from_secs(30),
            idle_time: Duration::from_secs(75),
            ping_interval: Duration::from_secs(5),
            grace: Duration::from_secs(30),
        }
    }
}
