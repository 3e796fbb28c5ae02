//! The simulated network and clock, beside turmoil's.

use std::net::Ipv4Addr;
use std::time::Duration;

use bench::measure::per_second;
use bench::table::{at_least, at_most, figure, heading, row, span};
use racelaw::net::Peer;
use racelaw::{Explorer, Strategy, task, time};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use turmoil::net::{TcpListener, TcpStream, UdpSocket};

/// The round trips of one simulation, on either side.
const EXCHANGES: u64 = 1_000;
const MILLISECOND: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_secs(3600);
const PORT: u16 = 7;

#[derive(Clone, Copy, Debug)]
enum Socket {
    Udp,
    Tcp,
}

fn main() {
    heading(
        "Simulated request and reply",
        &["Simulator", "Round trips a second"],
    );
    let ours = |latency: Duration| {
        let rate = schedules_per_second(move || exchanges(latency)) * EXCHANGES as f64;
        row(&[&format!("racelaw, latency {latency:?}"), &figure(rate)]);
        rate
    };
    let prompt = ours(Duration::ZERO);
    ours(MILLISECOND);
    let mut best: f64 = 0.0;
    for socket in [Socket::Udp, Socket::Tcp] {
        for (latency, tick) in [(0, 1), (1, 1), (0, 100)] {
            let [latency, tick] = [latency, tick].map(Duration::from_millis);
            let rate = per_second(|runs| (0..runs).for_each(|_| turmoil(socket, latency, tick)));
            let rate = rate * EXCHANGES as f64;
            let setting = format!("turmoil, {socket:?}, latency {latency:?}, tick {tick:?}");
            row(&[&setting, &figure(rate)]);
            best = best.max(rate);
        }
    }
    at_least(
        "With no latency, against turmoil's best",
        prompt / best,
        10.0,
    );

    heading(
        "An idle network",
        &["Virtual time", "CPU time of a schedule"],
    );
    let [short, long] = [MILLISECOND, HOUR].map(|idle| {
        let cost = 1.0 / schedules_per_second(move || idle_for(idle));
        row(&[&format!("{idle:?}"), &span(cost)]);
        cost
    });
    at_most(
        "An hour against a millisecond, allowing 5% for noise",
        long / short,
        1.05,
    );
}

fn schedules_per_second(body: impl Fn() + Copy + Send + Sync + 'static) -> f64 {
    per_second(|schedules| {
        let explorer = Explorer::new()
            .strategy(Strategy::Random)
            .jobs(1)
            .seams_only(true);
        let outcome = explorer.schedules(schedules).run(body);
        assert!(outcome.failure().is_none(), "{outcome}");
        assert_eq!(outcome.schedules(), schedules, "{outcome}");
    })
}

/// Runs `client` while a server answers each number with the next.
fn with_server(client: impl AsyncFnOnce(&Peer<u64, u64>)) {
    let peer = Peer::new("server");
    let server = task::spawn({
        let peer = peer.clone();
        async move {
            while let Some((number, responder)) = peer.accept().await {
                responder.reply(number + 1);
            }
        }
    });
    task::block_on(client(&peer));
    peer.close();
    task::block_on(server).expect("the server ends");
}

fn exchanges(latency: Duration) {
    with_server(async |peer| {
        let link = peer.link_from("client").latency(latency);
        for number in 0..EXCHANGES {
            assert_eq!(link.request(number).await, Ok(number + 1));
        }
    });
}

fn idle_for(idle: Duration) {
    with_server(async |_| time::sleep(idle).await);
}

fn turmoil(socket: Socket, latency: Duration, tick: Duration) {
    let mut sim = turmoil::Builder::new()
        .min_message_latency(latency)
        .max_message_latency(latency)
        .tick_duration(tick)
        .simulation_duration(HOUR)
        .rng_seed(0)
        .build();
    match socket {
        Socket::Udp => {
            sim.host("server", udp_server);
            sim.client("client", udp_client());
        }
        Socket::Tcp => {
            sim.host("server", tcp_server);
            sim.client("client", tcp_client());
        }
    }
    sim.run().expect("the simulation ends");
}

async fn udp_server() -> turmoil::Result {
    let (socket, mut bytes) = (
        UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?,
        [0; 8],
    );
    loop {
        let (_, client) = socket.recv_from(&mut bytes).await?;
        let next = u64::from_be_bytes(bytes) + 1;
        socket.send_to(&next.to_be_bytes(), client).await?;
    }
}

async fn udp_client() -> turmoil::Result {
    let (socket, mut bytes) = (
        UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?,
        [0; 8],
    );
    let server = (turmoil::lookup("server"), PORT);
    for number in 0..EXCHANGES {
        socket.send_to(&number.to_be_bytes(), server).await?;
        socket.recv_from(&mut bytes).await?;
        assert_eq!(u64::from_be_bytes(bytes), number + 1);
    }
    Ok(())
}

async fn tcp_server() -> turmoil::Result {
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    let (mut stream, _) = listener.accept().await?;
    while let Ok(number) = stream.read_u64().await {
        stream.write_u64(number + 1).await?;
    }
    Ok(())
}

async fn tcp_client() -> turmoil::Result {
    let mut stream = TcpStream::connect(("server", PORT)).await?;
    for number in 0..EXCHANGES {
        stream.write_u64(number).await?;
        assert_eq!(stream.read_u64().await?, number + 1);
    }
    Ok(())
}
