use racelaw::seams::{Lock, Locks};
const START: u32 = 0;
pub struct Till<R: Locks>(Inner<R>);
type Inner<R> = <R as Locks>::Lock<u32>;
impl<R: Locks> Till<R> {
    pub fn new() -> Self { Self(R::lock("till", START)) }
    pub fn add(&self, n: u32) {
        *self.0.lock() += n;
    }
    pub fn total(&self) -> u32 { *self.0.lock() }
}
