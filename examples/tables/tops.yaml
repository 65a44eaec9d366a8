# Gives one marker set for each wellbore in tops.csv. The wellbores must be on the platform.
- id: "{{Wellbore}}-tops"
  kind: osdu:wks:work-product-component--WellboreMarkerSet:1.5.0
  data:
    Name: "Tops of {{Wellbore}}"
    WellboreID: "{{Wellbore}}"
    Markers:
      $each:
        MarkerName: "{{Top}}"
        MarkerMeasuredDepth: "{{Depth}}"
