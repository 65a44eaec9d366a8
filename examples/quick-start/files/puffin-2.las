~Version
VERS.   2.0     : LAS version
WRAP.   NO      : One line for each depth
~Well
STRT.m  1500.0  : First depth
STOP.m  1502.0  : Last depth
STEP.m  0.5     : Step
NULL.   -999.25 : Absent value
WELL.   Puffin-2: An invented well
~Curve
DEPT.m          : Measured depth
GR  .gAPI       : Gamma ray
~ASCII
1500.0  35.6
1500.5  51.7
1501.0  64.9
1501.5  92.1
1502.0  71.3
