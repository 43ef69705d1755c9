pub struct Planet<T>(T);

impl<T: Copy> Planet<T> {
    #[inline(always)]
    fn spin(&self) -> T {
        unsafe { std::arch::asm!("ud2") };
        self.0
    }
}

#[inline(never)]
fn travel(step: &dyn Fn() -> usize) -> usize {
    std::hint::black_box(step)() + 1
}

fn main() {
    let planet = Planet(std::env::args().count());
    println!("{}", travel(&|| planet.spin()));
}
