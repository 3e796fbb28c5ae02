//! Requests and replies: clients that each ask one server for the next number.

use std::net::Ipv4Addr;
use std::time::Duration;

use bench::measure::geometric_mean;
use bench::table::{at_least, at_most, heading, row, span, times, whole};
use racelaw::net::Peer;
use racelaw::{task, time};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use turmoil::net::{TcpListener, TcpStream, UdpSocket};

use crate::{HOUR, on_racelaw, on_turmoil};

const MILLISECOND: Duration = Duration::from_millis(1);
const PORT: u16 = 7;

pub fn round_trips() {
    heading(
        "Simulated request and reply: one round trip",
        &[
            "Clients × requests",
            "Latency",
            "turmoil, UDP",
            "turmoil, TCP",
            "racelaw",
            "Ratio to the better",
        ],
    );
    let (mut ratios, mut growth) = (Vec::new(), 0.0);
    for latency in [Duration::ZERO, MILLISECOND] {
        let [_, usual, longer, wider] =
            [(1, 1_000), (4, 100), (4, 1_000), (40, 100)].map(|(clients, requests)| {
                let ours = on_racelaw(move || exchanges(clients, requests, latency));
                let [udp, tcp] = [over_udp, over_tcp].map(|set_up| {
                    on_turmoil(latency, MILLISECOND, |mut sim| {
                        set_up(&mut sim, clients, requests);
                        sim.run().expect("the simulation ends");
                    })
                });
                let each = [udp, tcp, ours].map(|cost| span(cost / (clients * requests) as f64));
                let ratio = udp.min(tcp) / ours;
                let size = format!("{clients} × {}", whole(requests));
                row(&[
                    &size,
                    &format!("{latency:?}"),
                    &each.join(" | "),
                    &times(ratio),
                ]);
                ratios.push(ratio);
                ours
            });
        growth = f64::max(growth, longer.max(wider) / usual);
    }
    at_least(
        "One client with no latency, against turmoil",
        ratios[0],
        10.0,
    );
    at_least("The geometric mean", geometric_mean(&ratios), 10.0);
    at_most("Ten times the requests or the clients", growth, 12.0);
}

pub fn idleness() {
    heading(
        "An idle network",
        &["Virtual time", "CPU time of a schedule"],
    );
    let [short, long] = [MILLISECOND, HOUR].map(|idle| {
        let cost = on_racelaw(move || with_server(async |_| time::sleep(idle).await));
        row(&[&format!("{idle:?}"), &span(cost)]);
        cost
    });
    at_most(
        "An hour against a millisecond, allowing 5% for noise",
        long / short,
        1.05,
    );
}

/// Runs `clients` while a server answers each number with the next.
fn with_server(clients: impl AsyncFnOnce(&Peer<u64, u64>)) {
    let peer = Peer::new("server");
    let server = task::spawn({
        let peer = peer.clone();
        async move {
            while let Some((number, responder)) = peer.accept().await {
                responder.reply(number + 1);
            }
        }
    });
    task::block_on(clients(&peer));
    peer.close();
    task::block_on(server).expect("the server ends");
}

fn exchanges(clients: u64, requests: u64, latency: Duration) {
    with_server(async |peer| {
        let start = |_| {
            let link = peer.link_from("client").latency(latency);
            task::spawn(async move {
                for number in 0..requests {
                    assert_eq!(link.request(number).await, Ok(number + 1));
                }
            })
        };
        for client in (0..clients).map(start).collect::<Vec<_>>() {
            client.await.expect("the client ends");
        }
    });
}

fn over_udp(sim: &mut turmoil::Sim, clients: u64, requests: u64) {
    let bind = || UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT));
    sim.host("server", move || async move {
        let (socket, mut bytes) = (bind().await?, [0; 8]);
        loop {
            let (_, client) = socket.recv_from(&mut bytes).await?;
            let next = u64::from_be_bytes(bytes) + 1;
            socket.send_to(&next.to_be_bytes(), client).await?;
        }
    });
    for client in 0..clients {
        sim.client(format!("client{client}"), async move {
            let (socket, mut bytes) = (bind().await?, [0; 8]);
            let server = (turmoil::lookup("server"), PORT);
            for number in 0..requests {
                socket.send_to(&number.to_be_bytes(), server).await?;
                socket.recv_from(&mut bytes).await?;
                assert_eq!(u64::from_be_bytes(bytes), number + 1);
            }
            Ok(())
        });
    }
}

fn over_tcp(sim: &mut turmoil::Sim, clients: u64, requests: u64) {
    sim.host("server", || async {
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
        loop {
            let (mut stream, _) = listener.accept().await?;
            tokio::spawn(async move {
                while let Ok(number) = stream.read_u64().await {
                    stream
                        .write_u64(number + 1)
                        .await
                        .expect("the client waits");
                }
            });
        }
    });
    for client in 0..clients {
        sim.client(format!("client{client}"), async move {
            let mut stream = TcpStream::connect(("server", PORT)).await?;
            for number in 0..requests {
                stream.write_u64(number).await?;
                assert_eq!(stream.read_u64().await?, number + 1);
            }
            Ok(())
        });
    }
}
