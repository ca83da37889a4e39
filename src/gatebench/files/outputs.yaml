# How each output starts, in every release, as a regular expression.
# A spreadsheet may have saved a CSV with other quotes and delimiters.
folders:  # by the command that writes them
  report:
    results.csv: &run_csv '\W*suite\W+policy\W+repeat\W'
    cases.csv: *run_csv
    report.md: '# gatebench report'
    report.html: &page '(?is)<!doctype html>.*<title>gatebench'
    comparison.md: '# gatebench comparison'
    tables/*.csv: &table_csv '\W*(suite|policy|model|guard|setting|before)\W+\w+\W'
    tables/*.md: &table_md '## '
  report RECORD:
    verdicts.csv: &verdicts_csv '\W*time\W+record\W+line\W'
    report.md: '# gatebench report'
    report.html: *page
    tables/*.csv: '\W*(day|tool|rule)\W+(calls|conversations)\W'
    tables/*.md: *table_md
  replay RECORD:
    changed_verdicts.csv: '\W*guard\W+change\W'
  score:
    scores.csv: '\W*guard\W+setting\W'
    verdicts.jsonl: '\{"guard": '
    judge_answers.jsonl: '\s*\{"key": '
    report.md: '# gatebench scores'
    report.html: *page
    tables/*.csv: *table_csv
    tables/*.md: *table_md
  replay:
    estimates.csv: *run_csv
    changes.csv: *run_csv
    thresholds.csv: *run_csv
    replay.md: '# gatebench replay'
  probe:
    holes.csv: &probe_csv '\W*suite\W+policy\W'
    goals.csv: *probe_csv
    live.csv: *probe_csv
    probe.json: '\{\s*"gatebench_probe"'
    report.html: '(?is)<!doctype html>.*<title>gatebench probe'
files:
  list of verdicts: *verdicts_csv
  JUnit report: '(?s)<\?xml.*<testsuite [^>]*name="gatebench"'
  dataset: '\{.{0,200}"(mutation_category|original_trace)"'
