//! The budget holds, and jobs start only where they can finish.

use futures_util::FutureExt;
use futures_util::future::join_all;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A call's worst case, the share of it that is billed, how many turns it
/// takes, and whether its bill gets lost.
fn call() -> impl Strategy<Value = (f64, f64, u8, bool)> {
    (0.001..0.5, 0.0..=1.0, 0..6u8, prop::bool::weighted(0.2))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_bill_stays_within_the_budget_and_no_call_is_refused_early(
        budget in 0.0..4.0,
        workers in vec(vec(call(), 0..8), 1..24),
    ) {
        let wallet = &Wallet::new(Some(budget));
        let billed = &Cell::new(0.0);
        let work = workers.iter().map(|calls| async move {
            for &(worst, share, turns, lost) in calls {
                let Ok(reservation) = wallet.reserve(worst).await else {
                    assert!(wallet.left() < Some(worst), "refused with money left");
                    continue;
                };
                billed.update(|sum| sum + worst * share);
                for _ in 0..turns {
                    tokio::task::yield_now().await;
                }
                if !lost {
                    reservation.settle(&Spent { cost_usd: Some(worst * share), ..Spent::default() });
                }
            }
        });
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        runtime.block_on(join_all(work));
        let reported = wallet.spent().cost_usd.unwrap_or(f64::NAN);
        prop_assert!(billed.get() <= budget + 1e-9);
        prop_assert!(reported <= billed.get() + 1e-9);
        prop_assert!(billed.get() <= reported + wallet.unconfirmed() + 1e-9);
    }
}

fn job(likely: f64, at_worst: f64) -> JobCost {
    JobCost {
        likely,
        at_worst,
        reserves_throughout: false,
    }
}

fn reserved(wallet: &Rc<Wallet>, usd: f64) -> Reservation {
    wallet.reserve(usd).now_or_never().unwrap().unwrap()
}

#[test]
fn a_job_starts_on_hope_only_when_it_is_alone() {
    let wallet = Wallet::new(Some(5.0));
    let first = wallet.admit(job(1.0, 10.0));
    assert!(matches!(first, Admission::Start(_)));
    assert!(matches!(wallet.admit(job(1.0, 1.0)), Admission::Wait));
    drop(first);
    assert!(matches!(wallet.admit(job(1.0, 1.0)), Admission::Start(_)));
}

#[test]
fn a_job_must_leave_room_for_its_last_call() {
    let wallet = Wallet::new(Some(2.5));
    assert!(matches!(wallet.admit(job(2.0, 2.0)), Admission::Start(_)));
    reserved(&wallet, 1.0).release();
    let refused = wallet.admit(job(2.0, 2.0));
    assert!(matches!(refused, Admission::Unaffordable { left: 2.5 }));
}

#[test]
fn jobs_that_reserve_throughout_each_need_room_of_their_own() {
    let started_at_once = |reserves_throughout| {
        let wallet = Wallet::new(Some(6.0));
        wallet.expect_reservation(1.0);
        let cost = JobCost {
            reserves_throughout,
            ..job(1.0, 1.0)
        };
        let mut earmarks = Vec::new();
        while let Admission::Start(earmark) = wallet.admit(cost) {
            earmarks.push(earmark);
        }
        earmarks.len()
    };
    assert_eq!(started_at_once(false), 5);
    assert_eq!(started_at_once(true), 3);
}

#[test]
fn two_reservations_cannot_grow_into_the_same_dollars() {
    let wallet = Wallet::new(Some(5.0));
    let mut first = reserved(&wallet, 2.0);
    let mut second = reserved(&wallet, 2.0);
    assert_eq!(first.renew(3.0), Ok(()));
    assert_eq!(second.renew(3.0), Err(TrialError::Budget));
    first.release();
    assert_eq!(second.renew(3.0), Ok(()));
}

#[test]
fn consent_is_asked_for_once_the_open_calls_have_ended() {
    let wallet = Wallet::new(None);
    wallet.agree_to(Some(1.0));
    let open = reserved(&wallet, 1.0);
    wallet.presume(2.0);
    assert!(wallet.reserve(1.0).now_or_never().is_none());
    assert!(wallet.consent_is_wanted().now_or_never().is_none());
    open.release();
    assert!(wallet.consent_is_wanted().now_or_never().is_some());
    wallet.refuse_more();
    assert!(matches!(wallet.reserve(1.0).now_or_never(), Some(Err(_))));
}
