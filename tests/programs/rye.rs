// rye: spends its time in a trait method.
use std::sync::atomic::{AtomicU64, Ordering};

static SINK: AtomicU64 = AtomicU64::new(0);

trait Knead {
    fn knead(&self);
}

struct Dough;

impl Knead for Dough {
    #[inline(never)]
    fn knead(&self) {
        for turn in 0..30_000_000 {
            SINK.fetch_add(turn, Ordering::Relaxed);
        }
    }
}

#[inline(never)]
fn main() {
    Dough.knead();
    SINK.store(0, Ordering::Relaxed);
}
