//! The expected values come from SciPy (`quantile_test`, `variation`, `binomtest`) and from
//! statsmodels (`multipletests`).

use stress_scenarios::record::Better;

use super::noise::Noise;
use super::*;

const X: [f64; 12] = [12.1, 9.8, 14.3, 10.2, 11.7, 25.9, 8.4, 13.0, 10.9, 12.6, 3.1, 11.2];
const Y: [f64; 12] = [10.0, 9.9, 11.1, 9.0, 10.2, 12.5, 8.8, 10.1, 9.7, 10.4, 2.5, 9.6];

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-7, "{value} is not {expected}");
}

#[test]
fn an_estimate_matches_scipy() {
    let estimate = Estimate::of(X).unwrap();
    assert_near(estimate.median, 11.45);
    assert_near(estimate.cv, 0.43908656654253014);
    assert_eq!((estimate.interval(), estimate.min, estimate.max), (Some((9.8, 13.0)), 3.1, 25.9));
}

#[test]
fn intervals_take_the_same_ranks_as_scipy() {
    let ranks = |n: u32| Estimate::of((1..=n).map(f64::from)).unwrap().interval();
    assert_eq!((ranks(1), ranks(5)), (None, None));
    for (n, low, high) in [(6, 1, 6), (9, 2, 8), (30, 10, 21), (100, 40, 61), (10_000, 4902, 5099)]
    {
        assert_eq!(ranks(n), Some((f64::from(low), f64::from(high))));
    }
}

#[test]
fn a_paired_ratio_matches_scipy() {
    let ratio = Ratio::of(X.into_iter().zip(Y)).unwrap();
    assert_near(ratio.ratio, 1.1881357947081077);
    assert_near(ratio.low.unwrap(), 1.12371134);
    assert_near(ratio.high.unwrap(), 1.28712871);
    assert_near(ratio.p, 0.03857421875);
}

#[test]
fn holm_and_the_miss_rate_match_their_references() {
    assert_eq!(holm(&[0.01, 0.04, 0.03, 0.005, 0.012]), [true, false, false, true, true]);
    assert_near(miss_rate_bound(299), 0.009969146792958017);
}

#[test]
fn verdicts_follow_the_interval() {
    let verdict = |factor: f64, runs, better| {
        let ratio = Ratio::of(Y.into_iter().take(runs).map(|y| (y * factor, y))).unwrap();
        ratio.difference(better, holm(&[ratio.p])[0])
    };
    assert_eq!(verdict(1.04, 12, Better::Higher), Difference::Same);
    assert_eq!(verdict(1.2, 12, Better::Higher), Difference::Better);
    assert_eq!(verdict(1.2, 12, Better::Lower), Difference::Worse);
    assert_eq!(verdict(9.0, 5, Better::Higher), Difference::Unclear);
}

/// The share of 2,000 seeds for which `happens`.
fn rate(happens: impl Fn(u64) -> bool) -> f64 {
    (0..2000).filter(|seed| happens(*seed)).count() as f64 / 2000.0
}

#[test]
fn intervals_cover_the_median_of_skewed_and_two_humped_runs() {
    for noise in [Noise::Skewed, Noise::TwoHumped] {
        let truth = Estimate::of(noise.runs(u64::MAX).take(200_000)).unwrap().median;
        let covered = rate(|seed| {
            let (low, high) = Estimate::of(noise.runs(seed).take(12)).unwrap().interval().unwrap();
            (low..=high).contains(&truth)
        });
        // Twelve runs give 96.1% in theory.
        assert!((0.945..0.975).contains(&covered), "{noise:?}: {covered}");
    }
}

#[test]
fn paired_ratios_cover_the_truth_and_seldom_cry_wolf_even_under_drift() {
    for noise in Noise::ALL {
        let ratio = |seed, speed: f64| {
            Ratio::of(noise.pairs(seed).take(12).map(|(a, b)| (a * speed, b))).unwrap()
        };
        let covered =
            rate(|seed| (ratio(seed, 1.3).low..=ratio(seed, 1.3).high).contains(&Some(1.3)));
        assert!(covered > 0.945, "{noise:?}: {covered}");

        let alarms = rate(|seed| {
            let ratios: Vec<_> = (0..6).map(|pair| ratio(seed * 6 + pair, 1.0)).collect();
            let significant = holm(&ratios.iter().map(|ratio| ratio.p).collect::<Vec<_>>());
            let mut verdicts =
                ratios.iter().zip(significant).map(|(r, s)| r.difference(Better::Higher, s));
            verdicts.any(|verdict| matches!(verdict, Difference::Better | Difference::Worse))
        });
        assert!(alarms <= 0.05, "{noise:?}: {alarms}");
    }
}

#[test]
fn a_sequential_interval_covers_the_truth_whenever_it_is_read() {
    for noise in Noise::ALL {
        let always_covers = |seed: &u64| {
            let mut sequence = Sequence::default();
            noise.pairs(*seed).take(40).enumerate().all(|(pair, (a, b))| {
                sequence.push(log_ratio(a, b, f64::MAX));
                pair % 10 != 9
                    || sequence.interval().is_none_or(|(low, high)| low <= 0.0 && 0.0 <= high)
            })
        };
        assert!((0..200).filter(always_covers).count() >= 190, "{noise:?}");
    }
}

#[test]
fn a_run_that_moved_nothing_invents_no_ratio() {
    let ratio = Ratio::of([(5.0, 0.0), (6.0, 3.0)]).unwrap();
    assert_eq!((ratio.ratio, ratio.inverse().ratio), (f64::INFINITY, 0.0));
    let ratio = Ratio::of([(2.0, 1.0); 5].into_iter().chain([(0.0, 1.0)])).unwrap();
    assert_eq!((ratio.ratio, ratio.low), (2.0, Some(0.0)));
    assert_eq!(ratio.more_runs(1), 1);
}
