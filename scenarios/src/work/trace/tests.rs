use super::*;

fn load(file: impl AsRef<[u8]>, options: &str) -> Result<Trace, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Jobs.CSV");
    std::fs::write(&path, file).unwrap();
    Trace::load(&format!("{}{options}", path.display()))
}

const STEPS: [(u64, u64); 3] = [(250_000, 1), (1_500_000, 2), (1_200_000_000, 3)];

#[test]
fn a_file_as_people_export_it_reads_like_a_clean_one() {
    for (file, options) in [
        ("duration_ms\n1.5\n0.25\n1200\n", ""),
        ("duration_ms\n1,5\n0,25\n1200", ""),
        ("id;Duration (ms);note\r\n1;1,5;a\r\n;;\r\n\r\n2;0,25;\"b\r\nc\"\r\n3;1.200,0;d\r\n", ""),
        ("\u{feff}DURATION_US\tid\n1500\t1\n250\t2\n1 200 000\t3\n", ""),
        ("Job durations, in ms\nRows,3\n\nstart_ms,durationMs\n7,1.5\n8,.25\n9,\"1,200\"\n", ""),
        ("id,elapsed\r1,1.5ms\r2,250 µs\r3,1.2s\r", ""),
        ("a,duration_seconds\nx,1.5e-3\ny,2.5E-04\nz,1.2\n", ""),
        ("duration_ms,Own Work\n1,1.5\n1,0.25\n1,1200\n", ":column=own work:unit=ms"),
        ("queue_duration_ms,work_ms\n7,1.5\n7,0.25\n7,1200\n", ""),
        ("timeout_ms,duration_ms\n7,1.5\n7,0.25\n7,1200\n", ""),
        ("latency_ms,status\n1.5,200\n0.25,200\n1200,200\n", ""),
        ("a_ms,a_ms\n1,1.5\n1,0.25\n1,1200\n", ":column=2"),
        ("duration_ms;id\n1.5;1\n0.25;2\n1200;3\n", ":decimal=point"),
    ] {
        assert_eq!(load(file, options).map(|trace| trace.steps), Ok(STEPS.into()), "{file}");
    }
    let wide = "\u{feff}duration_ms\n1.5\n0.25\n1200\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(load(wide.collect::<Vec<_>>(), "").unwrap().steps, STEPS);
}

#[test]
fn a_doubt_names_its_line_and_cause() {
    for (file, expected) in [
        ("", "line 1: the file is empty"),
        ("duration_ms\n", "no rows"),
        ("duration_ms\n0\n0\n", "every time is zero"),
        ("1.5\n2.5\n", "line 1: no column is named like duration_ms"),
        ("id,duration\n1,5\n", "line 2: \"5\" in \"duration\" has no unit"),
        ("duration_\u{fffd}s\n5\n", "has no unit"),
        ("Export\nduration_ms,latency_ms\n1,2\n", "line 2: the columns \"duration_ms\" and"),
        ("id,latency_ms,service_ms\n1,10,5\n", "the columns \"latency_ms\" and \"service_ms\""),
        ("response_time_ms,handler_ms\n10,5\n", "could each hold the job times"),
        ("duration_ms,processing_ms\n10,5\n", "could each hold the job times"),
        ("{\"duration_ms\":1.2}\n{\"duration_ms\":3}\n", "is not a number"),
        ("duration_ms\r\n1\r\n\r\nn/a\r\n", "line 4: \"n/a\" in \"duration_ms\" is not a number"),
        ("duration_ms\nNaN\n1\n", "line 2: \"NaN\""),
        ("id,duration_ms\n1,\n2,5\n", "line 2: \"\" in \"duration_ms\" is empty"),
        ("duration_ms\n1\n-1\n", "line 3: \"-1\" in \"duration_ms\" is negative"),
        ("duration_ms\n\"\"\n1\n", "line 2: \"\" in \"duration_ms\" is empty"),
        ("duration_ms\nover 5 s\n1\n", "line 2: \"over 5 s\""),
        ("duration_s\n61\n", "longer than 60s"),
        ("duration_us\n900\n1,234\n", "line 3: \"1,234\" in \"duration_us\" may have a decimal"),
        ("duration_ms\n1.5\n2,5\n", "line 3: \"2,5\" in \"duration_ms\" has another decimal"),
        ("id,duration_ms\n1,2\n2,2,5\n", "line 3: the row has more cells"),
        ("duration_ms,note\n1,\"a\n2,b\n3,c\n", "line 2: a quote is never closed"),
        ("id,duration_ms\n1,2\nTotal,2\n", "line 3: the row sums up"),
        ("id,duration_ms\n1,2\n2,3\n3,4\n4,5\n5,6.5\n,20.5\n", "is the sum of the others"),
        ("id,queue_wait_ms,Work\n1,2,3\n", "no column is named like duration_ms"),
        ("duration\n0:00:00.002\n", "is written like a clock"),
        ("id,duration_ms\n1,x\n2,3\nid,duration_ms\n3,4\n", "line 2: \"x\""),
    ] {
        let error = load(file, "").unwrap_err();
        assert!(error.contains("Jobs.CSV") && error.contains(expected), "{file:?}: {error}");
    }
    assert!(load(b"Nr;Dauer (\xb5s)\n1;5\n", "").unwrap_err().contains("not UTF-8"));
}

#[test]
fn a_long_file_becomes_small_and_keeps_its_mean_tail_and_maximum() {
    let rows: String = (1..=100_000).map(|micros| format!("{micros}\n")).collect();
    let trace = load(format!("duration_us\n{rows}"), "").unwrap();
    assert!(trace.steps.len() < 1000);
    assert_eq!((trace.rows(), trace.mean()), (100_000, Duration::from_nanos(50_000_500)));
    assert_eq!(trace.longest(), Duration::from_millis(100));
    let mut rng = crate::seeded(1);
    let mut draws: Vec<_> = (0..20_000).map(|_| trace.draw(&mut rng).as_secs_f64()).collect();
    draws.sort_by(f64::total_cmp);
    assert!(
        (draws[10_000] / 0.050 - 1.0).abs() < 0.03 && (draws[19_800] / 0.099 - 1.0).abs() < 0.02
    );
}
