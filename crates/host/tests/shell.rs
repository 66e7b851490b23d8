//! The protocol, against a real bash on this machine.
#![cfg(test)]

use host::{Connection, Error, HostName, Privilege, Target, Transport, sh};

async fn local() -> Connection {
    let target = Target {
        name: HostName::new("here"),
        transport: Transport::Local,
        privilege: Privilege::AsLoggedIn,
    };
    Connection::open(&target).await.unwrap()
}

#[tokio::test]
async fn every_byte_survives_both_ways() {
    let bytes: Vec<u8> = (0..=255).cycle().take(200_000).collect();
    let output = local().await.run(&sh!("cat").input(bytes.clone())).await.unwrap();
    assert!(output.stdout == bytes);
}

#[tokio::test]
async fn arguments_stay_text() {
    let shell = local().await;
    for text in
        ["", "a b", "it's", "$(id)", "`id`", "a\nb", "\\c\\x41", "*", "~", "é", "@install 0 done"]
    {
        assert_eq!(shell.run(&sh!("printf %s {}", text)).await.unwrap().text(), text);
    }
}

#[tokio::test]
async fn a_failure_stops_the_script_and_carries_its_output() {
    let result = local().await.run(&sh!("echo out; echo err >&2; (exit 7); echo more")).await;
    let Err(Error::Failed(failure)) = result else { panic!("no failure") };
    assert_eq!((failure.status, failure.output.as_str()), (7, "out\nerr"));
}

#[tokio::test]
async fn secret_output_stays_out_of_errors() {
    let result =
        local().await.run(&sh!("cat; echo why >&2; false").input("hunter2").secret_output()).await;
    let Err(Error::Failed(failure)) = result else { panic!("no failure") };
    assert_eq!(failure.output, "why");
}

#[tokio::test]
async fn a_job_has_only_its_own_functions() {
    let shell = local().await;
    for (functions, said) in [("f() { echo 1; }", "1\n"), ("f() { echo 2; }", "2\n")].repeat(2) {
        assert_eq!(shell.run(&sh!("f").using(functions)).await.unwrap().text(), said);
    }
    assert_eq!(shell.try_run(&sh!("f")).await.unwrap().status, 127);
}

#[tokio::test]
async fn jobs_run_side_by_side() {
    let (shell, folder) = (local().await, tempfile::tempdir().unwrap());
    let fifo = folder.path().join("fifo").display().to_string();
    shell.run(&sh!("mkfifo {}", fifo)).await.unwrap();
    let (reader, writer) = (sh!("cat {}", fifo), sh!("echo met >{}", fifo));
    let (read, _) = tokio::try_join!(shell.run(&reader), shell.run(&writer)).unwrap();
    assert_eq!(read.text(), "met\n");
}

#[tokio::test]
async fn a_job_outlives_its_connection() {
    let (shell, folder) = (local().await, tempfile::tempdir().unwrap());
    let path = folder.path().display().to_string();
    shell.run(&sh!("cd {}; mkfifo started go done", path)).await.unwrap();
    let job = sh!("cd {}; echo >started; cat go; seq 100000; echo finished >done", path);
    let started = sh!("cat {}/started", path);
    tokio::select! {
        _ = shell.run(&job) => panic!("the job did not wait"),
        _ = shell.run(&started) => {}
    }
    drop(shell);
    let output = local().await.run(&sh!("cd {}; echo >go; cat done", path)).await.unwrap();
    assert_eq!(output.text(), "finished\n");
}

#[tokio::test]
async fn free_space_is_that_of_the_nearest_folder_that_exists() {
    let facts = local().await.facts(&["/no/such folder".to_owned()]).await.unwrap();
    assert!(facts.memory_bytes > 0 && facts.free_bytes.contains_key("/no/such folder"));
}
