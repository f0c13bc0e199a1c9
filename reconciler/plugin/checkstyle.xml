<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
  "https://checkstyle.org/dtds/configuration_1_3.dtd">
<module name="Checker">
  <module name="FileTabCharacter"/>
  <module name="NewlineAtEndOfFile"/>
  <module name="LineLength"><property name="max" value="120"/></module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="UnusedLocalVariable"/>
    <module name="Indentation"><property name="basicOffset" value="2"/><property name="caseIndent" value="2"/></module>
    <module name="NeedBraces"/>
    <module name="WhitespaceAround"><property name="allowEmptyConstructors" value="true"/></module>
    <module name="OneStatementPerLine"/>
    <module name="EmptyCatchBlock"/>
    <module name="IllegalCatch"/>
    <module name="MissingOverride"/>
    <module name="MissingJavadocType"><property name="scope" value="package"/></module>
    <module name="CyclomaticComplexity"/>
  </module>
</module>
