"""The benchmark's sections. Each prints its figures and notes its goals as met or missed."""
