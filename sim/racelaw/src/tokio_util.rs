//! tokio-util, with a `CancellationToken` that the scheduler sees.

pub use ::tokio_util::*;

/// tokio-util's primitives. Only the token and its guard are simulated.
pub mod sync {
    pub use ::tokio_util::sync::*;

    pub use crate::tokio::sync::cancellation::{
        CancellationToken, DropGuard, WaitForCancellationFuture, WaitForCancellationFutureOwned,
    };
}
