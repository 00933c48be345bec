<?xml version="1.0" encoding="UTF-8"?>
<!-- GIMP's Help button opens this page for each of our procedures. -->
<gimp-help>
  <help-missing ref="gimp.md"/>
</gimp-help>
