//! Prints the table of docs/performance.md, with the oracle timed in turns with leakscope. Linux only.
//! `PYTHON=... cargo bench [-- model|trace|window|remote|rows|shortlist|memory]`

#[allow(dead_code)]
#[path = "../../tests/suite/window/driver.rs"]
mod driver;
#[path = "../../tests/suite/exact_shortlist.rs"]
mod exact_shortlist;
mod measure;
mod model;
mod remote;
mod shortlist;
mod trace;
mod window;

use leakscope::internal::*;
use measure::Peer;

fn main() {
    let parts: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let [part, count] = &parts[..]
        && part == "images"
    {
        return model::many_images(count.parse().unwrap());
    }
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|given| given == part);
    println!("{}, {} threads\n", Backend::new(DeviceChoice::Cpu).unwrap().label(), rayon::current_num_threads());
    println!("| Work | leakscope | Oracle | Ratio | Aim | Reached |\n| --- | --- | --- | --- | --- | --- |");
    if wanted("model") {
        model::against(&mut Peer::start());
    }
    if wanted("trace") {
        trace::measure();
    }
    if wanted("window") {
        window::measure();
    }
    if wanted("remote") {
        remote::measure();
    }
    if wanted("rows") {
        model::many_rows();
    }
    if wanted("shortlist") {
        shortlist::measure();
    }
    if wanted("memory") {
        // A process for each, since a peak never falls.
        for count in ["2", "4", "8", "20"] {
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            assert!(child.args(["images", count]).status().unwrap().success());
        }
    }
}
