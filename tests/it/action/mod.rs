//! The GitHub Action, on pull requests to a repository of 80 skills.
#![cfg(unix)]

mod runner;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Scratch;
use crate::support::server::{Api, KEY, Say, Seen, Server};
use runner::ActionRunner;

/// Loads the listed skill for any request but the must-not, and says the last word of its body.
fn model(seen: &Seen) -> Say {
    let listed = seen
        .system
        .lines()
        .find_map(|line| line.strip_prefix("- ")?.split_once(": "));
    match (
        listed,
        seen.results.iter().find_map(|body| body.split_once("SAY ")),
    ) {
        (_, Some((_, rest))) => Say::text(rest.split_whitespace().next().unwrap()),
        (Some((name, _)), None) if seen.request() != "Hello" => Say::load(name),
        _ => Say::text("dunno"),
    }
}

fn git(dir: &Path, line: &str) -> String {
    let mut command = Command::new("git");
    command
        .current_dir(dir)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    let ran = command
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(line.split(' '));
    let ran = ran.output().unwrap();
    assert!(
        ran.status.success(),
        "git {line}: {}",
        String::from_utf8_lossy(&ran.stderr)
    );
    String::from_utf8(ran.stdout).unwrap().trim().to_owned()
}

fn write_program(scratch: &Scratch, path: &Path, text: impl AsRef<[u8]>) {
    std::fs::set_permissions(
        scratch.write(path, text),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
}

fn skill(scratch: &Scratch, number: usize, says: &str) {
    scratch.skill(
        &format!("skill-{number:02}"),
        &format!("Use for topic {number}."),
        &format!("SAY {says}"),
    );
}

/// Commits 80 skills, of which the last 40 have no cases. Then `edit` makes a pull request, someone else's change
/// is merged ahead of it, and its merge commit is checked out without history, as GitHub does.
fn pull_request<'a>(
    scratch: &'a Scratch,
    server: &Server,
    edit: impl Fn(),
) -> (ActionRunner<'a>, PathBuf) {
    for number in 0..80 {
        skill(scratch, number, if number == 1 { "bad" } else { "good" });
    }
    for number in 0..40 {
        let case = |n| {
            format!("  - {{request: Question {n} on topic {number}, expect: [contains: good]}}\n")
        };
        let cases = format!(
            "should_trigger:\n{}{}should_not_trigger: [Hello]\n",
            case(1),
            case(2)
        );
        scratch.write(format!("evals/skill-{number:02}.yaml"), cases);
    }
    let run = |lines: &str| {
        for line in lines.split("; ") {
            git(&scratch.work, line);
        }
    };
    run("init -qb main; add .; commit -qm base; checkout -qb change");
    let base = git(&scratch.work, "rev-parse HEAD");
    edit();
    run("add .; commit -q --allow-empty -m change; checkout -q main");
    skill(scratch, 30, "bad");
    run("commit -qam other; checkout -qb merge; merge -q --no-ff -m merge change");
    git(
        &scratch.home,
        &format!(
            "clone -q --depth=1 file://{} checkout",
            scratch.work.display()
        ),
    );

    // The build is a stand-in, which fails if it is given a key.
    let tools = scratch.home.join("tools");
    let install = format!(
        "#!/bin/bash\nset -e\necho \"built with $1\"\n[ -z \"$SKILLSIFT_API_KEY\" ]\nbin=\"${{!#}}/bin\"\nmkdir -p \"$bin\"\n\
         printf '#!/bin/sh\\nexec \"%s\" \"$@\"\\n' '{}' > \"$bin/skillsift\"\nchmod +x \"$bin/skillsift\"\n",
        env!("CARGO_BIN_EXE_skillsift")
    );
    write_program(scratch, &tools.join("cargo"), install);
    write_program(scratch, &tools.join("rustup"), "#!/bin/sh\n");

    let mut runner = ActionRunner::new(scratch);
    let env = [
        ("PATH", format!("{}:/usr/bin:/bin", tools.display())),
        ("GITHUB_REPOSITORY", "team/skills".to_owned()),
        ("GITHUB_EVENT_NAME", "pull_request".to_owned()),
        ("GITHUB_SHA", git(&scratch.work, "rev-parse HEAD")),
        ("SKILLSIFT_API_KEY", KEY.to_owned()),
        ("SKILLSIFT_BASE_URL", server.base_url(Api::Chat)),
        ("SKILLSIFT_PRICE", "2,10".to_owned()),
    ];
    runner
        .env
        .extend(env.map(|(name, value)| (name.to_owned(), value)));
    runner.set("inputs.model", "compat/scripted");
    runner.set("inputs.budget", "5");
    runner.set(
        "github.event.pull_request.head.repo.full_name",
        "team/skills",
    );
    runner.set("github.event.pull_request.base.sha", &base);
    (runner, scratch.home.join("checkout"))
}

#[test]
fn of_eighty_skills_only_the_three_that_changed_are_paid_for_and_shown() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let edit = || {
        skill(&scratch, 0, "bad");
        skill(&scratch, 1, "good");
        skill(&scratch, 2, "good now");
    };
    let (mut runner, checkout) = pull_request(&scratch, &server, edit);
    let job = runner.run(&checkout);
    assert_eq!(job.code, 1, "{job:#?}");
    assert!(
        job.log
            .contains(concat!("built with +", env!("CARGO_PKG_RUST_VERSION"))),
        "{job:#?}"
    );
    assert!(
        job.summary
            .starts_with("## 3 changed skills: 1 worse, 1 better, 1 the same"),
        "{job:#?}"
    );
    assert!(
        job.summary.lines().count() < 30 && !job.summary.contains("skill-03"),
        "{}",
        job.summary
    );
    assert_eq!(
        scratch.read(&runner.context["outputs.comment"]),
        job.summary
    );
    let paid = server.seen();
    assert!(
        paid.iter()
            .all(|seen| (0..3).any(|n| seen.system.contains(&format!("- skill-0{n}:"))))
    );
    assert_eq!(git(&checkout, "status --porcelain"), "");

    let again = runner.run(&checkout);
    assert_eq!(
        (again.code, server.seen().len()),
        (1, paid.len()),
        "{again:#?}"
    );
    assert!(!again.log.contains("built with"));
    let cached = runner.cache.iter().flat_map(|(_, files)| files.values());
    assert!(
        !cached
            .map(|bytes| String::from_utf8_lossy(bytes))
            .any(|text| text.contains(KEY))
    );
}

#[test]
fn a_changed_skill_without_cases_is_called_out_and_can_fail_the_job() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let (mut runner, checkout) = pull_request(&scratch, &server, || skill(&scratch, 70, "more"));
    let job = runner.run(&checkout);
    assert_eq!(job.code, 0, "{job:#?}");
    assert!(
        job.summary
            .contains("(skill-70): The skill changed and has no cases"),
        "{job:#?}"
    );
    runner.set("inputs.fail-on", "worse,unmeasured");
    assert_eq!((runner.run(&checkout).code, server.seen().len()), (1, 0));
}

#[test]
fn a_pull_request_that_changes_no_skill_passes_for_nothing() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let (mut runner, checkout) = pull_request(&scratch, &server, || ());
    runner.set("inputs.fail-on", "worse,remove,unmeasured");
    let job = runner.run(&checkout);
    assert!(
        job.code == 0 && job.summary.starts_with("## No skill changed") && server.seen().is_empty(),
        "{job:#?}"
    );
}

#[test]
fn a_fork_or_a_bad_input_spends_nothing_and_says_why() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let (mut runner, checkout) = pull_request(&scratch, &server, || skill(&scratch, 0, "bad"));
    let usual = runner.context.clone();
    for (name, value, why) in [
        (
            "github.event.pull_request.head.repo.full_name",
            "stranger/skills",
            "from a fork",
        ),
        ("inputs.budget", "", "both required"),
        ("inputs.budget", "5 --yes $(touch ran)", "--budget"),
        ("inputs.base", "no-such-branch", "no-such-branch"),
    ] {
        runner.context.clone_from(&usual);
        runner.set(name, value);
        let job = runner.run(&checkout);
        assert!(
            job.code == 2
                && job.log.contains(why)
                && job.summary.starts_with("## No skill was measured"),
            "{job:#?}"
        );
    }
    assert!(server.seen().is_empty() && !checkout.join("ran").exists());
}
