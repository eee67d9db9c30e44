extends: naf
imagination: 4
