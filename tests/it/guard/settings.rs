//! Who may change what the guard protects.

use super::*;

#[test]
fn the_user_can_turn_off_each_built_in_alone() {
    let lines = [
        ("protected-branch", "git push origin main".to_owned()),
        ("force-push", "git push -f origin topic".to_owned()),
        ("stash", "git stash".to_owned()),
        ("secret", format!("echo {TOKEN} > a")),
        ("consent", "skillsift approve 1".to_owned()),
        ("private-dir", "touch $SKILLSIFT_HOME/a".to_owned()),
    ];
    let scratch = Scratch::new();
    for (off, _) in &lines {
        scratch.write(
            scratch.private.join("config.yaml"),
            format!("guard:\n  off: [{off}]"),
        );
        for (rule, line) in &lines {
            assert_eq!(
                verdict(bash(&scratch, line)),
                if rule == off { "pass" } else { rule }
            );
        }
    }
}

#[test]
fn a_repository_can_add_protection_and_lift_none() {
    let scratch = Scratch::new();
    scratch.write(
        "skillsift.yaml",
        "guard:\n  protected-branches: [release/*]",
    );
    assert_eq!(
        verdict(bash(&scratch, "git push origin release/2")),
        "protected-branch"
    );
    assert_eq!(
        verdict(bash(&scratch, "git push origin main")),
        "protected-branch"
    );

    scratch.write("skillsift.yaml", "guard:\n  off: [stash]");
    bash(&scratch, "git stash")
        .exits(2)
        .says("must not lift a protection");
    scratch.write("skillsift.yaml", "{ broken");
    bash(&scratch, "git stash").exits(2).says("broken YAML");
}

#[test]
fn the_user_can_narrow_the_branches_in_their_config_or_environment() {
    let scratch = Scratch::new();
    scratch.write(
        scratch.private.join("config.yaml"),
        "guard:\n  protected-branches: trunk",
    );
    assert_eq!(verdict(bash(&scratch, "git push origin main")), "pass");
    assert_eq!(
        verdict(bash(&scratch, "git push origin trunk")),
        "protected-branch"
    );

    let mut hook = scratch.command(&["hook", "pre-tool"]);
    hook.env("SKILLSIFT_GUARD_PROTECTED_BRANCHES", "live")
        .env("SKILLSIFT_GUARD_OFF", "stash,secret");
    let mut judge = |line| {
        verdict(send(
            &mut hook,
            &event(&scratch, "Bash", json!({"command": line})),
        ))
    };
    assert_eq!(judge("git stash && git push origin trunk"), "pass");
    assert_eq!(judge("git push origin live"), "protected-branch");
    assert_eq!(
        verdict(bash(&scratch, "SKILLSIFT_GUARD_OFF=stash git stash")),
        "stash"
    );
}
