//! Listening, accepting and stopping.
//!
//! Invariant: a port is bound only for an admitted adapter, and stopping waits
//! for the work in flight and its replies, but never past the grace period.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use episode_ors::{Adapter, Seams};
use racelaw_seams::Disk;
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};

use crate::connection::{serve, turn_away};
use crate::shared::{Shared, Site, log, permits};
use crate::{Address, Limits, standard, v1};

/// How often sessions are expired when no request does it.
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// The wait after a failed accept, which is mostly for want of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// The most connections past the limit that are being told so. Others are just closed.
const APOLOGIES: usize = 256;
/// How long work that outlives the grace period has to clean up.
const CLEAN_UP: Duration = Duration::from_secs(2);

/// A bound port that nothing answers on yet.
pub struct Server<R: Seams, D: Disk> {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared<R, D>>,
}

/// A server that is answering, on threads of its own. Dropping it stops it.
pub struct Running {
    site: Arc<Site>,
    runtime: Option<Runtime>,
}

impl<R: Seams, D: Disk> Server<R, D> {
    /// Binds `address` for `adapter`.
    pub fn bind(
        address: &Address,
        adapter: Arc<Adapter<R, D>>,
        limits: Limits,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind((&*address.host, address.port))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let site = Arc::new(Site::new(limits, address.ip().is_loopback()));
        Ok(Self {
            listener,
            address,
            shared: Arc::new(Shared { adapter, site }),
        })
    }

    /// The address, with the real port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Starts to answer.
    pub fn start(self) -> io::Result<Running> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .build()?;
        let (site, adapter) = (self.shared.site.clone(), self.shared.adapter.clone());
        let routes = v1::routes().merge(standard::routes());
        let routes = routes.with_state(self.shared);
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(self.listener)?
        };
        let accepting = accept(site.clone(), routes, listener);
        site.in_flight.spawn_on(accepting, runtime.handle());
        runtime.spawn(async move {
            loop {
                sleep(SWEEP_INTERVAL).await;
                adapter.live_sessions();
            }
        });
        let runtime = Some(runtime);
        Ok(Running { site, runtime })
    }
}

async fn accept(site: Arc<Site>, routes: Router, listener: tokio::net::TcpListener) {
    let (seats, apologies) = (permits(site.limits.connections), permits(APOLOGIES));
    while let Some(accepted) = site.stopping.run_until_cancelled(listener.accept()).await {
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                log(format_args!("a connection cannot be accepted: {error}"));
                sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        if let Ok(seat) = seats.clone().try_acquire_owned() {
            let serving = serve(site.clone(), routes.clone(), stream);
            site.in_flight.spawn(async move { (serving.await, seat) });
        } else if let Ok(seat) = apologies.clone().try_acquire_owned() {
            let refusing = turn_away(site.clone(), stream);
            tokio::spawn(async move { (refusing.await, seat) });
        }
    }
}

impl Running {
    /// Stops accepting, and waits for the work in flight and its replies.
    /// It is false if the grace period ran out first.
    pub fn drain(&self) -> bool {
        let site = &self.site;
        site.stopping.cancel();
        site.in_flight.close();
        let drained = async { timeout(site.limits.grace, site.in_flight.wait()).await };
        (self.runtime.as_ref()).is_none_or(|runtime| runtime.block_on(drained).is_ok())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.site.stopping.is_cancelled() && !std::thread::panicking() {
            self.drain();
        }
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_timeout(CLEAN_UP);
        }
    }
}
