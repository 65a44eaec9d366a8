# Maps the table of exploration wellbores on the Norwegian Offshore Directorate's FactPages.
- $lookups:
    state: {P&A: Closed, PLUGGED: Closed, JUNKED: Closed, BLOWOUT: Closed, WILL NEVER BE DRILLED: Closed,
            SUSPENDED: Closing, DRILLING: Constructing, PREDRILLED: Constructing,
            RE-CLASS TO DEV: Operating, RE-CLASS TO TEST: Operating}
    crs: {ED50: "Geographic2D:EPSG::4230"}

- id: "{{wlbDrillingOperator}}"
  kind: osdu:wks:master-data--Organisation:1.2.0
  data: {OrganisationName: "{{wlbDrillingOperator}}"}

- id: "{{fldNpdidField}}"  # A row without a field gives no such record.
  kind: osdu:wks:master-data--Field:1.1.0
  data: {FieldName: "{{wlbField}}"}

- id: "{{wlbWell}}"  # The rows of one well give equal records, which count as one.
  kind: osdu:wks:master-data--Well:1.4.0
  data: {FacilityName: "{{wlbWell}}"}

- id: "{{wlbNpdidWellbore}}"
  kind: osdu:wks:master-data--Wellbore:1.5.0
  data:
    FacilityName: "{{wlbWellboreName}}"
    WellID: "{{wlbWell}}"
    InitialOperatorID: "{{wlbDrillingOperator}}"
    GeoContexts:
      - {FieldID: "{{fldNpdidField}}", GeoTypeID: Field}
    NameAliases:
      - {AliasName: "{{wlbWellboreName}}", AliasNameTypeID: RegulatoryName}
      - {AliasName: "{{wlbNpdidWellbore}}", AliasNameTypeID: RegulatoryIdentifier}
    FacilityEvents:
      - {FacilityEventTypeID: Spud, EffectiveDateTime: "{{wlbEntryDate | date('%d.%m.%Y')}}"}
      - {FacilityEventTypeID: RigRelease, EffectiveDateTime: "{{wlbCompletionDate | date('%d.%m.%Y')}}"}
    FacilityStates:
      - {FacilityStateTypeID: "{{wlbStatus | lookup('state')}}", Remark: "{{wlbStatus}}"}
    VerticalMeasurements:
      - {VerticalMeasurementID: KB, VerticalMeasurement: "{{wlbKellyBushElevation}}",
         VerticalMeasurementTypeID: KB, VerticalMeasurementPathID: ELEV, VerticalMeasurementUnitOfMeasureID: m}
      - {VerticalMeasurementID: TD, VerticalMeasurement: "{{wlbTotalDepth}}", VerticalReferenceID: KB,
         VerticalMeasurementTypeID: TD, VerticalMeasurementPathID: MD, VerticalMeasurementUnitOfMeasureID: m}
      - {VerticalMeasurementID: TVD, VerticalMeasurement: "{{wlbFinalVerticalDepth}}", VerticalReferenceID: KB,
         VerticalMeasurementTypeID: TD, VerticalMeasurementPathID: TVD, VerticalMeasurementUnitOfMeasureID: m}
    SpatialLocation:
      AsIngestedCoordinates:  # The table's positions are in ED50, so they are not Wgs84Coordinates.
        type: AnyCrsFeatureCollection
        CoordinateReferenceSystemID: "{{wlbGeodeticDatum | lookup('crs')}}"
        persistableReferenceCrs: ""
        features:
          - type: AnyCrsFeature
            properties: {}
            geometry: {type: AnyCrsPoint, coordinates: ["{{wlbEwDesDeg}}", "{{wlbNsDecDeg}}"]}
