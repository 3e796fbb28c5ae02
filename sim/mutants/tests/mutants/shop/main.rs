#![deny(warnings)]
use std::task::{Context, Poll, Waker};
const BASE: u32 = 1;
trait Priced { fn price(&self, _: u32) -> u32 { here() } }
struct Shop<T> { stock: T }
impl<T> Priced for Shop<T> {}
enum Size { Small }
#[track_caller]
fn here() -> u32 { assert_eq!(std::panic::Location::caller().file(), "src/main.rs"); std::panic::Location::caller().line() }
impl<T: Copy + Into<u32>> Shop<T> {
    async fn count(&self) -> u32 {
        let stock = self.stock.into();
        stock + here()
    }
    fn later(&self) -> impl Future<Output = u32> { async move { self.count().await + BASE } }
}
fn weight(size: Size) -> u32 { match size { Size::Small => outside::one(), } }
fn doubled() -> impl Iterator<Item = u32> { (1..2).map(|n| n * 2) }
fn main() {
    let shop = Shop { stock: 100u8 };
    let Poll::Ready(count) = std::pin::pin!(shop.later()).poll(&mut Context::from_waker(Waker::noop())) else { return };
    println!("{count} {} {} {}", shop.price(7), weight(Size::Small), doubled().sum::<u32>());
}
