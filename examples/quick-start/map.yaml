# Each row of logs.xlsx gives these four records, and {{Well}} stands for the row's cell in the column Well.
# {{NAMESPACE}} stands for the data partition. Rows that name the same well share one record.
# The wells and their logs are made up.
- id: "{{Well}}"
  kind: example:wks:master-data--Well:1.0.0
  acl: &acl
    owners: ["data.default.owners@{{NAMESPACE}}.example.com"]
    viewers: ["data.default.viewers@{{NAMESPACE}}.example.com"]
  legal: &legal
    legaltags: ["{{NAMESPACE}}-public"]
    otherRelevantDataCountries: ["NO"]
  data:
    Name: "{{Well}}"

- id: "{{Wellbore}}"
  kind: example:wks:master-data--Wellbore:1.0.0
  acl: *acl
  legal: *legal
  data:
    Name: "{{Wellbore}}"
    WellID: "{{Well}}"
    Depth: "{{Depth}}"

# A dataset describes a data file. The option --files names the folder from which that file is uploaded.
- id: "{{File}}"
  kind: example:wks:dataset--File.Generic:1.0.0
  acl: *acl
  legal: *legal
  data:
    DatasetProperties:
      FileSourceInfo: {Name: "{{File}}"}

- id: "{{Wellbore}}-gamma-ray"
  kind: example:wks:work-product-component--WellLog:1.0.0
  acl: *acl
  legal: *legal
  data:
    Name: "Gamma ray of {{Wellbore}}"
    WellboreID: "{{Wellbore}}"
    Datasets: ["{{NAMESPACE}}:dataset--File.Generic:{{File}}:"]
