//! `plane call` on `plane serve`, beside `curl` making the same five requests.

use std::path::Path;
use std::process::Command;

use bench::table::whole;

use crate::job::{Job, Ratios, built, listening};

/// A script that opens a session, proves it, posts `call` to `target` and deletes the session.
fn by_curl(endpoint: &str, target: &str, call: &str) -> String {
    format!(
        r#"id=$(curl -sf --noproxy '*' -o /dev/null -w '%header{{mcp-session-id}}' -d '{{"id":0,"method":"initialize"}}' {endpoint})
        set -- -sf --noproxy '*' -H "mcp-session-id: $id"
        curl --fail-early "$@" -d '{{"method":"notifications/initialized"}}' {endpoint} \
            --next "$@" -d '{{"id":1,"method":"tools/call","params":{{"name":"list_permissions"}}}}' {endpoint} \
            --next "$@" -d '{{"id":2,"method":"tools/call","params":{call}}}' '{target}' \
            --next "$@" -X DELETE {endpoint}"#
    )
}

pub fn compare() -> Ratios {
    let (mut server, endpoint) =
        listening(built("release", "plane").args(["serve", "--port", "0"]));
    let add = r#"{"name":"add_message","arguments":{"to":"@ada","subject":"A subject of usual length","body":"Hello."}}"#;
    let fill = by_curl(&endpoint, &format!("{endpoint}?[1-2000]"), add);
    let filled = Command::new("sh").args(["-ec", &fill]).output().unwrap();
    assert!(filled.status.success(), "the mailbox is filled");
    let costs = [200, 2_000].map(|rows| {
        let arguments = format!(r#"{{"limit":{rows}}}"#);
        let list = format!(r#"{{"name":"list_messages","arguments":{arguments}}}"#);
        let job = Job {
            name: format!("`plane call`, {} messages", whole(rows)),
            folder: Path::new("."),
            reset: "",
            floor: &by_curl(&endpoint, &endpoint, &list),
            command: &format!(
                "plane call --endpoint {endpoint} --identity @ada list_messages {arguments}"
            ),
        };
        job.measure()
    });
    server.kill().unwrap();
    server.wait().unwrap();
    Ratios::of(costs)
}
