//! A close that returns before its connections are gone.

use std::sync::Arc;

use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::tokio::sync::CancellationToken;
use racelaw::tokio::task::JoinSet;
use racelaw::{expect_eq, tokio};

use crate::Form;

struct Connection(Arc<AtomicUsize>);

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

struct Server {
    open: Arc<AtomicUsize>,
    closing: CancellationToken,
    handlers: JoinSet<()>,
    form: Form,
}

impl Server {
    fn accept(&mut self) {
        self.open.fetch_add(1, SeqCst);
        let (connection, closing) = (Connection(self.open.clone()), self.closing.clone());
        self.handlers.spawn(async move {
            closing.cancelled().await;
            drop(connection);
        });
    }

    async fn close(mut self) {
        self.closing.cancel();
        match self.form {
            // An abort only asks. The handler is dropped later, by its own task.
            Form::Buggy => self.handlers.abort_all(),
            Form::Fixed => self.handlers.shutdown().await,
        }
    }
}

/// Once `close` has returned, no connection is open.
pub fn law(form: Form) {
    let open = Arc::new(AtomicUsize::new(0));
    let mut server = Server {
        open: open.clone(),
        closing: CancellationToken::new(),
        handlers: JoinSet::new(),
        form,
    };
    tokio::block_on(async {
        server.accept();
        server.close().await;
        expect_eq!(open.load(SeqCst), 0, "connections still open");
    });
}
