"""intNMF, joint NMF and iNMF."""
