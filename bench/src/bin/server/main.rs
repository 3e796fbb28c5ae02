//! The submission server over loopback, in both of its dialects.

mod served;
mod sessions;
mod storing;

use std::fs;

use episode_kernel::{Json, Package};

fn main() {
    let package = Package::open("fixtures/retry/package".as_ref()).unwrap();
    bench::footprint::serve(|case| sessions::hold(&package, case));
    let expected = Json::parse(&fs::read("fixtures/retry/expected.json").unwrap()).unwrap();
    let answer = &expected["cases"].as_array().unwrap()[0]["submission"];
    storing::rate(&package, answer);
    // What large episodes leave in the heap would hide a leak.
    storing::memory(&package, answer);
    storing::sizes(&package, answer);
    sessions::compare(&package);
}
