# Gives a work product, a well log and a dataset for each row of logs.csv. Load it with --files to upload the files.
- id: surrogate-key:file
  kind: osdu:wks:dataset--File.Generic:1.0.0
  data:
    DatasetProperties:
      FileSourceInfo: {Name: "{{File}}", FileSource: "{{File}}"}

- id: surrogate-key:log
  kind: osdu:wks:work-product-component--WellLog:1.4.0
  data:
    Name: "{{Log}}"
    WellboreID: "{{Wellbore}}"
    TopMeasuredDepth: "{{Top}}"
    BottomMeasuredDepth: "{{Bottom}}"
    Datasets: [surrogate-key:file]

- id: surrogate-key:product
  kind: osdu:wks:work-product--WorkProduct:1.0.0
  data:
    Name: "{{Log}} of {{Wellbore}}"
    Components: [surrogate-key:log]
